// Prints how many XORs of BYTES-wide registers this CPU does in a second, with nothing else to do.
#include <chrono>
#include <cstdio>

#if BYTES == 8
using Register = unsigned long long;
#define PLACE "+r"
#else
using Register = unsigned long long __attribute__((vector_size(BYTES)));
#ifdef __aarch64__
#define PLACE "+w"
#else
#define PLACE "+x"
#endif
#endif

int main() {
  constexpr int kChains = 12, kRepeats = 4, kRounds = 100'000;
  double best = 0;
  for (int attempt = 0; attempt < 200; ++attempt) {
    Register chains[kChains] = {}, mask = {};
    asm volatile("" : PLACE(mask));
    const auto start = std::chrono::steady_clock::now();
    for (int round = 0; round < kRounds; ++round) {
#pragma GCC unroll 48
      for (int i = 0; i < kChains * kRepeats; ++i) {
        chains[i % kChains] ^= mask;
        asm volatile("" : PLACE(chains[i % kChains]));
      }
    }
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    const double rate = kChains * kRepeats * kRounds / taken.count();
    best = rate > best ? rate : best;
  }
  std::printf("%f\n", best);
}
