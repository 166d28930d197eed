#!/bin/sh
# Stands for the plug-in's tests where they cannot be built, so that they are reported as skipped.
echo 'The tests of the llama.cpp plug-in need a built llama.cpp: ./configure --with-ggml-source --with-ggml-lib.'
exit 77
