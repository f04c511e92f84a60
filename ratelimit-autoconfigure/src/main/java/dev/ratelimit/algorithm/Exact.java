package dev.ratelimit.algorithm;

/**
 * Division of a product that may pass 2^63, as permits times milliseconds does. {@code a} is below
 * 2^31; {@code b} and {@code divisor} are below 2^36. The script's {@code mul_div} is the twin.
 */
final class Exact {

  private Exact() {}

  /** floor(a * b / divisor). */
  static long mulDiv(long a, long b, long divisor) {
    if (b < 1L << 32) {
      return a * b / divisor;
    }
    long high = (a >> 15) * b;
    return ((high / divisor) << 15) + (((high % divisor) << 15) + (a & 0x7fff) * b) / divisor;
  }

  /** ceil((a * b - less) / divisor). */
  static long mulDivUp(long a, long b, long less, long divisor) {
    if (b < 1L << 32) {
      return -Math.floorDiv(less - a * b, divisor);
    }
    long whole = mulDiv(a, b, divisor);
    // The products may wrap, but their difference is the true remainder.
    long rest = a * b - whole * divisor;
    return whole - Math.floorDiv(less - rest, divisor);
  }
}
