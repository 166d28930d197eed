/* For LD_PRELOAD: NVIDIA's driver loses its name, so the card gets the rules and the primitives of
 * an unknown GPU. With $DISGUISE_HAS_DOT it claims Arm's dot product, and runs its own in that
 * one's place. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FIND_REAL(function)                                                                        \
    __typeof__(&(function)) real;                                                                  \
    *(void **)&real = dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #function)

static void hide_maker(char *text)
{
    static const char stranger[] = {'N', 'O', 'B', 'O', 'D', 'Y'};
    char *maker = strstr(text, "NVIDIA");
    if (maker)
        memcpy(maker, stranger, sizeof stranger);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info question, size_t size,
                         void *answer, size_t *used)
{
    FIND_REAL(clGetPlatformInfo);
    cl_int code = real(platform, question, size, answer, used);
    if (code == CL_SUCCESS && answer && question == CL_PLATFORM_NAME)
        hide_maker(answer);
    return code;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info question, size_t size, void *answer,
                       size_t *used)
{
    FIND_REAL(clGetDeviceInfo);
    cl_int code = real(device, question, size, answer, used);
    if (code != CL_SUCCESS || !answer)
        return code;
    if (question == CL_DEVICE_NAME || question == CL_DEVICE_VENDOR)
        hide_maker(answer);
    if (question == CL_DEVICE_EXTENSIONS && getenv("DISGUISE_HAS_DOT"))
        snprintf((char *)answer + strlen(answer), size - strlen(answer),
                 " cl_arm_integer_dot_product_int8");
    return code;
}

/* The library ends its texts with zeros, and gives no lengths. */
cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts,
                                     const size_t *lengths, cl_int *code)
{
    FIND_REAL(clCreateProgramWithSource);
    static const char arms[] = "#define dot_by_arm ";
    const char *changed[count];
    char *copy = NULL;
    for (cl_uint i = 0; i < count; i++) {
        const char *at = copy ? NULL : strstr(texts[i], arms);
        if (at && asprintf(&copy, "%.*s#define dot_by_nvidia %s", (int)(at - texts[i]), texts[i],
                           at + strlen(arms)) < 0)
            abort();
        changed[i] = at ? copy : texts[i];
    }
    cl_program program = real(context, count, changed, lengths, code);
    free(copy);
    return program;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
