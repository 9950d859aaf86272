// Array algorithms and the ragged array.

/** Sorted lists of indices, concatenated as in a CSR matrix. */
export class RaggedArray {
  constructor(offsets, indices) {
    this.offsets = offsets;
    this.indices = indices;
    this.count = offsets.length - 1;
  }

  /** Decode delta-encoded lists, in place. */
  static fromDeltas(lengths, deltas) {
    const offsets = new Int32Array(lengths.length + 1);
    for (let list = 0; list < lengths.length; list++) {
      offsets[list + 1] = offsets[list] + lengths[list];
      for (let offset = offsets[list] + 1; offset < offsets[list + 1]; offset++) {
        deltas[offset] += deltas[offset - 1];
      }
    }
    return new RaggedArray(offsets, deltas);
  }

  getList(list) {
    return this.indices.subarray(this.offsets[list], this.offsets[list + 1]);
  }

  getLength(list) {
    return this.offsets[list + 1] - this.offsets[list];
  }

  /** The list's first index that is at least `index`, or undefined. */
  findCeiling(list, index) {
    const indices = this.getList(list);
    return indices[findPartitionPoint(indices.length, (rank) => indices[rank] >= index)];
  }

  containsIndex(list, index) {
    return this.findCeiling(list, index) === index;
  }

  /** For each index below `count`, the lists that contain it, by counting sort. */
  transpose(count) {
    const offsets = new Int32Array(count + 2);
    const indices = new Int32Array(this.indices.length);
    for (let offset = 0; offset < indices.length; offset++) offsets[this.indices[offset] + 2]++;
    accumulateInPlace(offsets);
    for (let list = 0; list < this.count; list++) {
      for (let offset = this.offsets[list]; offset < this.offsets[list + 1]; offset++) {
        indices[offsets[this.indices[offset] + 1]++] = list;
      }
    }
    return new RaggedArray(offsets.subarray(0, count + 1), indices);
  }
}

/** Binary search: the first index at which the monotone `predicate` is true, or `count`. */
export function findPartitionPoint(count, predicate) {
  let [low, high] = [0, count];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (predicate(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Replace `values` by their prefix sums, and return them. */
export function accumulateInPlace(values) {
  for (let index = 1; index < values.length; index++) values[index] += values[index - 1];
  return values;
}

/** `length` flags, which are 1 at `indices`. */
export function buildMask(length, indices) {
  const mask = new Uint8Array(length);
  for (const index of indices) mask[index] = 1;
  return mask;
}

export function listIndices(length) {
  return Array.from({ length }, (_, index) => index);
}

export function invertPermutation(order) {
  const ranks = new Int32Array(order.length);
  for (let rank = 0; rank < order.length; rank++) ranks[order[rank]] = rank;
  return ranks;
}
