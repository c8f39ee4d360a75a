#include <wgk/wgk.h>

#include <iostream>
#include <string_view>
#include <vector>

int main() {
  const wgk::Device gpu("gpu");
  const wgk::Tensor a = gpu.upload(std::vector<float>{1, 2}, {1, 2});
  const wgk::Tensor b = gpu.upload(std::vector<float>{3, 4}, {1, 2});
  std::cout << wgk::gemm(a, b, {.trans_b = true}).read<float>()[0] << '\n';
  try {
    wgk::gemm(a, b);
  } catch (const wgk::Error& error) {
    std::cout << std::string_view(error.what()).substr(0, 4) << '\n';
  }
}
