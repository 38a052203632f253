/* The system's OpenCL library, whose devices here claim no extension, and so no float64. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stddef.h>

enum { CL_DEVICE_EXTENSIONS = 0x1030 };

int clGetDeviceInfo(void *device, unsigned name, size_t room, char *value, size_t *size) {
    int (*real)(void *, unsigned, size_t, char *, size_t *) = dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), "clGetDeviceInfo");
    if (name != CL_DEVICE_EXTENSIONS) return real(device, name, room, value, size);
    if (value) *value = 0;
    if (size) *size = 1;
    return 0;
}
