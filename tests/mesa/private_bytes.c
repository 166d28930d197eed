/* Usage: private_bytes FILE...
 * Builds each file for the first device, and prints its kernel's private bytes, or "failed", and
 * its name. Under rusticl, private bytes are what the compiler could not keep in registers. */
#include <CL/cl.h>

#include <stdio.h>
#include <stdlib.h>

static cl_program read_program(cl_context context, const char *path)
{
    FILE *file = fopen(path, "r");
    char *text = NULL;
    size_t room = 0;
    cl_program program = NULL;
    if (file && getdelim(&text, &room, '\0', file) > 0)
        program = clCreateProgramWithSource(context, 1, (const char **)&text, NULL, NULL);
    if (file)
        fclose(file);
    free(text);
    return program;
}

static void report(cl_context context, cl_device_id device, const char *path)
{
    cl_program program = read_program(context, path);
    cl_kernel kernel = NULL;
    cl_ulong bytes;
    size_t lanes[3], most_lanes;
    if (clBuildProgram(program, 1, &device, "-w", NULL, NULL) ||
        clCreateKernelsInProgram(program, 1, &kernel, NULL) ||
        clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_PRIVATE_MEM_SIZE, sizeof bytes, &bytes,
                                 NULL) ||
        clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof lanes,
                                 lanes, NULL) ||
        clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof most_lanes,
                                 &most_lanes, NULL)) {
        static char log[1 << 16];
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log - 1, log, NULL);
        fprintf(stderr, "%.1000s\n", log);
        printf("failed %s\n", path);
    } else if (lanes[0] > most_lanes) {
        printf("refused %s\n", path);
    } else {
        printf("%llu %s\n", (unsigned long long)bytes, path);
    }
    fflush(stdout);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
}

int main(int argc, char **argv)
{
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return fputs("there is no device\n", stderr), EXIT_FAILURE;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    for (int i = 1; i < argc; i++)
        report(context, device, argv[i]);
    return clReleaseContext(context) ? EXIT_FAILURE : EXIT_SUCCESS;
}
