/* Stands for NVIDIA's driver, as far as the loading of a kernel, which it saves as `image` and then refuses. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int setting(const char* name, int otherwise) { return getenv(name) ? atoi(getenv(name)) : otherwise; }
static int give(int* result, int value) { return *result = value, 0; }

int cuInit(unsigned flags) { return 0; }
int cuDriverGetVersion(int* version) { return give(version, setting("DRIVER", 99000)); }
int cuDeviceGetCount(int* count) { return give(count, 1); }
int cuDeviceGet(int* device, int index) { return give(device, index); }
int cuDeviceGetName(char* name, int size, int device) { return strcpy(name, "Mock"), 0; }
int cuDeviceTotalMem_v2(size_t* bytes, int device) { return *bytes = 1 << 30, 0; }
int cuMemGetInfo_v2(size_t* unused, size_t* total) { return *unused = *total = 1 << 30, 0; }
int cuDevicePrimaryCtxRetain(void** context, int device) { return setting("BUSY", 0) ? 46 : 0; }
int cuGetExportTable(const void** table, const void* id) { return 999; } /* NVRTC asks for the driver's cache. */
int cuCtxSetCurrent(void* context) { return 0; }
int cuGetErrorString(int error, const char** text) { return *text = error == 46 ? "busy" : "a mock", 0; }

int cuDeviceGetAttribute(int* value, int which, int device) {
  enum { kMultiprocessors = 16, kMajor = 75, kMinor = 76 };
  const int gpu = setting("GPU", 90);
  return give(value, which == kMajor ? gpu / 10 : which == kMinor ? gpu % 10 : which == kMultiprocessors ? 4 : 49152);
}

int cuModuleLoadData(void** module, const char* image) {
  FILE* file = fopen("image", "w");
  fputs(image, file);
  fclose(file);
  return 999;
}
