#include <clinear_gguf.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    clinear_error error = {.message = "usage: layer MODEL.gguf TENSOR"};
    clinear_gguf *model;
    const clinear_tensor *t;
    clinear_context *context;
    clinear_weights *w;
    if (argc != 3 || clinear_gguf_open(argv[1], &model, &error) ||
        clinear_gguf_find(model, argv[2], &t, &error) || clinear_open(NULL, &context, &error) ||
        clinear_weights_load(context, t->type, t->data, t->n, t->k, CLINEAR_BORROW, &w, &error))
        return fprintf(stderr, "%s\n", error.message), 1;

    float *x = calloc(t->k + t->n, sizeof *x), *y = x + t->k;
    x[0] = 1;
    if (clinear_apply(w, x, 1, y, NULL, &error))
        return fprintf(stderr, "%s\n", error.message), free(x), 1;
    printf("y[0] = %g\n", y[0]);
    free(x), clinear_weights_free(w), clinear_close(context), clinear_gguf_close(model);
}
