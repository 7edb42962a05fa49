// A thread's additions to queues, held back until there are enough to be worth a turn at the shared length. One atomic
// addition for each item would keep many cores waiting for one cache line.
#pragma once

#include <cstddef>
#include <cstdint>

namespace restir {

constexpr size_t largest_staged_item = 2048;

/// Room for an item of `size` bytes, which will go to the end of the queue that has this `length`.
void* stage_item(void* items, uint64_t* length, size_t size);

/// Moves all that this thread holds to its queues.
void flush_staged_items();

}  // namespace restir
