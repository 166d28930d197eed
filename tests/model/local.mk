# make check-model [PYTHON=...] [MODEL_DIR=...]
# Optional, since it downloads a model. PYTHON needs the packages in requirements.txt.
model_python = $${PYTHON:-python3}
model_folder = "$${MODEL_DIR:-tests/scratch/models}"

.PHONY: check-model
check-model: clinear$(EXEEXT)
	$(model_python) $(srcdir)/tests/model/make_models.py $(model_folder)
	$(AM_TESTS_ENVIRONMENT) \
	$(model_python) $(srcdir)/tests/model/check_models.py "$$CLINEAR" $(model_folder)/smollm2-*.gguf

EXTRA_DIST += tests/model/check_models.py tests/model/make_models.py tests/model/requirements.txt
