package dev.ratelimit.internal.rule;

import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.BuiltInAlgorithm;
import dev.ratelimit.internal.Names;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The algorithm beans, by relaxed name. */
public final class Algorithms {

  /** An algorithm and its bean's name. */
  record Named(String name, Algorithm algorithm) {}

  private final Map<String, Named> byName = new LinkedHashMap<>();

  /** An application's bean replaces a built-in one whose name it shares. */
  public Algorithms(Map<String, Algorithm> beans) {
    beans.forEach(
        (name, algorithm) ->
            byName.merge(
                Names.canonical(name),
                new Named(name, algorithm),
                (first, second) -> first.algorithm() instanceof BuiltInAlgorithm ? second : first));
  }

  /** The algorithms that can run in Redis. */
  public List<Algorithm> withLua() {
    return byName.values().stream().map(Named::algorithm).filter(a -> a.lua() != null).toList();
  }

  Named get(String where, String name) {
    Named found = byName.get(Names.canonical(name));
    if (found == null) {
      throw new InvalidConfigurationException(
          where,
          name,
          "no such algorithm",
          byName.values().stream().map(Named::name).collect(Collectors.joining(", ")));
    }
    return found;
  }
}
