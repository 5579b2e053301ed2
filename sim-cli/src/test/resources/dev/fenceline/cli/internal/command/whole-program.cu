// The argument chooses a mistake; with none, the program is right.
#include <unistd.h>

__global__ void twice(int* value) { *value *= FACTOR; }

int main(int count, char** words) {
  const char mistake = count > 1 ? words[1][0] : ' ';
  int *value, *result, start = 21;
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaMalloc(&value, sizeof(int));
  cudaMallocHost(&result, sizeof(int));
  cudaMemcpyAsync(value, &start, sizeof(int), cudaMemcpyHostToDevice, stream);
  twice<<<1, 1, 0, stream>>>(value);
  cudaMemcpyAsync(result, value, sizeof(int), cudaMemcpyDeviceToHost, stream);
  if (mistake != 'e') cudaStreamSynchronize(stream);
  if (mistake == 'd') return *value;
  if (mistake == 'c') cudaLaunchHostFunc(stream, nullptr, nullptr);
  while (mistake == 'h') pause();
  if (mistake == 'f') cudaFreeHost(result);
  return *result != 42;
}
