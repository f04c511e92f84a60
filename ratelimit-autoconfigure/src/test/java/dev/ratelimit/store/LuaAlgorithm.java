package dev.ratelimit.store;

import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.Usage;

/** An algorithm that exists on Redis only. */
record LuaAlgorithm(String lua) implements Algorithm {

  @Override
  public Usage newUsage() {
    throw new UnsupportedOperationException("This algorithm has only its Lua");
  }
}
