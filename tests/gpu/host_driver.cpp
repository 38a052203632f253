// Stands in for libcuda and libnvrtc, so that the `cuda` executor runs on a machine with no card.
//
// A kernel is compiled as host C++, and its threads run one after the other. That tests our calls of the driver and the
// kernels' indexing, but no race. Each allocation ends at a page that cannot be touched, and the grid is tiny, so that
// kernels must stride. With HOST_CUDA_NVRTC naming the real library, that must compile each source as well.

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>

namespace {

enum Status { SUCCESS = 0, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, COMPILATION = 6, INVALID_IMAGE = 200, NOT_FOUND = 500 };

constexpr unsigned LARGEST_BLOCK[] = {1024, 1024, 64}, LARGEST_GRID[] = {5, 3, 2}, MOST_THREADS = 512;
constexpr size_t MEMORY = size_t{1} << 30, PAGE = 4096;
constexpr int CAPABILITY = 90;

const char *const RUNTIME = R"(
#include <math.h>
#include <string.h>
#define __global__
#define __device__
struct Triple { unsigned x, y, z; };
static Triple gridDim, blockDim, blockIdx, threadIdx;
template <class To, class From> static To bits(From from) { To to; memcpy(&to, &from, sizeof to); return to; }
#define __int_as_float bits<float, int>
#define __float_as_int bits<int, float>
#define __longlong_as_double bits<double, long long>
#define __double_as_longlong bits<long long, double>
static int atomicCAS(int *at, int old, int value) { return __sync_val_compare_and_swap(at, old, value); }
#define EACH(index, size) for (index.z = 0; index.z < size.z; index.z++) for (index.y = 0; index.y < size.y; index.y++) \
    for (index.x = 0; index.x < size.x; index.x++)
template <unsigned N, class First, class... Rest> struct Nth : Nth<N - 1, Rest...> {};
template <class First, class... Rest> struct Nth<0, First, Rest...> { typedef First Type; };
template <class... All, class... Bound> static void call(void (*kernel)(All...), void **values, Bound... bound) {
    if constexpr (sizeof...(Bound) == sizeof...(All)) kernel(bound...);
    else call(kernel, values + 1, bound..., *(typename Nth<sizeof...(Bound), All...>::Type *)*values);
}
#define LAUNCHER(kernel) extern "C" void launch_##kernel(const Triple *sizes, void **values) { \
    gridDim = sizes[0], blockDim = sizes[1]; \
    EACH(blockIdx, gridDim) EACH(threadIdx, blockDim) call(kernel, values); }
)";

struct Program {
    std::string source, log;
};

// By their first byte, with their sizes.
std::map<char *, size_t> allocations;

bool is_allocated(const void *start, size_t bytes) {
    auto after = allocations.upper_bound((char *)start);
    return after != allocations.begin() && (--after, (char *)start + bytes <= after->first + after->second);
}

size_t whole_pages(size_t bytes) { return (bytes + PAGE - 1) / PAGE * PAGE; }

template <class... Arguments> int real(void *library, const char *name, Arguments... arguments) {
    return ((int (*)(Arguments...))dlsym(library, name))(arguments...);
}

int compile_for_a_card(const char *path, Program &program, int count, const char **flags) {
    void *library = dlopen(path, RTLD_NOW | RTLD_DEEPBIND), *own = nullptr;
    if (!library) return program.log = dlerror(), COMPILATION;
    real(library, "nvrtcCreateProgram", &own, program.source.c_str(), nullptr, 0, nullptr, nullptr);
    size_t log_size = 0, code_size = 0;
    const int status = real(library, "nvrtcCompileProgram", own, count, flags);
    real(library, "nvrtcGetProgramLogSize", own, &log_size);
    program.log.resize(log_size);
    real(library, "nvrtcGetProgramLog", own, program.log.data());
    real(library, "nvrtcGetCUBINSize", own, &code_size);
    return status == SUCCESS && code_size == 0 ? COMPILATION : status;
}

}  // namespace

extern "C" {

int nvrtcVersion(int *major, int *minor) { return *major = 12, *minor = getenv("HOST_CUDA_NVRTC") ? 1 : 0, SUCCESS; }
int nvrtcGetNumSupportedArchs(int *count) { return *count = 1, SUCCESS; }
int nvrtcGetSupportedArchs(int *all) { return *all = CAPABILITY, SUCCESS; }
int nvrtcCreateProgram(Program **program, const char *source) { return *program = new Program{source, ""}, SUCCESS; }
int nvrtcDestroyProgram(Program **program) { return delete *program, SUCCESS; }
int nvrtcGetProgramLogSize(Program *program, size_t *size) { return *size = program->log.size() + 1, SUCCESS; }
int nvrtcGetProgramLog(Program *program, char *log) { return strcpy(log, program->log.c_str()), SUCCESS; }
// The image is the source.
int nvrtcGetCUBINSize(Program *program, size_t *size) { return *size = program->source.size() + 1, SUCCESS; }
int nvrtcGetCUBIN(Program *program, char *image) { return strcpy(image, program->source.c_str()), SUCCESS; }

int nvrtcCompileProgram(Program *program, int count, const char **flags) {
    const char *path = getenv("HOST_CUDA_NVRTC");
    return path ? compile_for_a_card(path, *program, count, flags) : SUCCESS;
}

int cuInit(unsigned) { return SUCCESS; }
int cuDeviceGetCount(int *count) { return *count = getenv("HOST_CUDA_DEVICES") ? atoi(getenv("HOST_CUDA_DEVICES")) : 1, SUCCESS; }
int cuDeviceGet(int *device, int ordinal) { return *device = ordinal, SUCCESS; }
int cuDeviceGetName(char *name, int size, int device) { return snprintf(name, size, "Stand-in %c", 'A' + device), SUCCESS; }
int cuDeviceTotalMem_v2(size_t *bytes, int) { return *bytes = MEMORY, SUCCESS; }
int cuDevicePrimaryCtxRetain(void **context, int) { return *context = &allocations, SUCCESS; }
int cuCtxSetCurrent(void *) { return SUCCESS; }
int cuFuncGetAttribute(int *value, int attribute, void *) { return *value = MOST_THREADS, attribute == 0 ? SUCCESS : INVALID_VALUE; }

int cuDeviceGetAttribute(int *value, int attribute, int) {
    switch (attribute) {
        case 2 ... 4: return *value = LARGEST_BLOCK[attribute - 2], SUCCESS;
        case 5 ... 7: return *value = LARGEST_GRID[attribute - 5], SUCCESS;
        case 75: return *value = CAPABILITY / 10, SUCCESS;
        case 76: return *value = CAPABILITY % 10, SUCCESS;
        default: return INVALID_VALUE;
    }
}

int cuModuleLoadData(void **module, const char *image) {
    std::string source = std::string(RUNTIME) + image, name;
    for (int n = 0; source.find((name = "hs_kernel" + std::to_string(n)) + "(") != std::string::npos; n++)
        source += "LAUNCHER(" + name + ")\n";
    char library[] = "/tmp/host-cuda-XXXXXX";
    close(mkstemp(library));
    const std::string flags = "-x c++ -std=c++17 -w -shared -fPIC -fsanitize=undefined -fsanitize-undefined-trap-on-error";
    FILE *compiler = popen(("c++ " + flags + " - -o " + library).c_str(), "w");
    fputs(source.c_str(), compiler);
    *module = pclose(compiler) == 0 ? dlopen(library, RTLD_NOW) : nullptr;
    unlink(library);
    return *module ? SUCCESS : INVALID_IMAGE;
}

int cuModuleGetFunction(void **function, void *module, const char *name) {
    *function = dlsym(module, (std::string("launch_") + name).c_str());
    return *function ? SUCCESS : NOT_FOUND;
}

int cuLaunchKernel(void *function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned,
                   void *, void **values, void **) {
    const unsigned sizes[] = {gx, gy, gz, bx, by, bz};
    for (int axis = 0; axis < 3; axis++)
        if (sizes[axis] - 1 >= LARGEST_GRID[axis] || sizes[3 + axis] - 1 >= LARGEST_BLOCK[axis]) return INVALID_VALUE;
    if (bx * by * bz > MOST_THREADS) return INVALID_VALUE;
    return ((void (*)(const unsigned *, void **))function)(sizes, values), SUCCESS;
}

int cuMemAlloc_v2(char **start, size_t bytes) {
    // Half of the memory is someone else's, as on a card that is shared.
    size_t used = MEMORY / 2 + bytes;
    for (auto &allocation : allocations) used += allocation.second;
    if (bytes == 0 || used > MEMORY) return bytes ? OUT_OF_MEMORY : INVALID_VALUE;
    char *pages = (char *)mmap(nullptr, whole_pages(bytes) + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + PAGE;
    mprotect(pages, whole_pages(bytes), PROT_READ | PROT_WRITE);
    memset(pages, 0xff, whole_pages(bytes));
    *start = pages + (whole_pages(bytes) - bytes) / 8 * 8;
    return allocations[*start] = bytes, SUCCESS;
}

int cuMemFree_v2(char *start) {
    if (!allocations.count(start)) return INVALID_VALUE;
    munmap(start - (uintptr_t)start % PAGE - PAGE, whole_pages(allocations[start]) + 2 * PAGE);
    return allocations.erase(start), SUCCESS;
}

int cuMemcpyHtoD_v2(void *to, const void *from, size_t bytes) { return is_allocated(to, bytes) ? memcpy(to, from, bytes), SUCCESS : INVALID_VALUE; }
int cuMemcpyDtoH_v2(void *to, const void *from, size_t bytes) { return is_allocated(from, bytes) ? memcpy(to, from, bytes), SUCCESS : INVALID_VALUE; }
int cuMemcpyDtoD_v2(void *to, const void *from, size_t bytes) { return is_allocated(from, bytes) ? cuMemcpyHtoD_v2(to, from, bytes) : INVALID_VALUE; }
int cuMemsetD8_v2(void *to, unsigned char value, size_t bytes) { return is_allocated(to, bytes) ? memset(to, value, bytes), SUCCESS : INVALID_VALUE; }

using Moment = std::chrono::steady_clock::time_point;
int cuEventCreate(Moment **event, unsigned) { return *event = new Moment, SUCCESS; }
int cuEventRecord(Moment *event, void *) { return *event = std::chrono::steady_clock::now(), SUCCESS; }
int cuEventSynchronize(Moment *) { return SUCCESS; }

int cuEventElapsedTime(float *milliseconds, Moment *start, Moment *end) {
    return *milliseconds = std::chrono::duration<float, std::milli>(*end - *start).count(), SUCCESS;
}
}
