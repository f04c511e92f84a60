package dev.ratelimit.store.redis;

import dev.ratelimit.internal.Digests;
import dev.ratelimit.store.Charge;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Redis's names for keys: {@code prefix:1KKKKKK{CCCCCCCCCCCC}}. After the format version come a
 * digest of the rule, algorithm and window, and a digest of the client's key. The latter is the
 * hash tag, so a Cluster spreads clients over its shards and keeps one client's rules together.
 * Names are most of Redis's memory, hence short.
 */
final class KeyNames {

  private static final String FORMAT_VERSION = "1";

  private final String prefix;
  private final Map<String, String> keyspaces = new ConcurrentHashMap<>();

  KeyNames(String prefix) {
    this.prefix = prefix + ":" + FORMAT_VERSION;
  }

  String of(Charge charge) {
    String keyspace =
        keyspaces.computeIfAbsent(charge.keyspace().id(), id -> prefix + Digests.of(id, 6));
    return keyspace + "{" + Digests.of(charge.key(), 12) + "}";
  }

  /** Matches these names, and not those under a longer prefix. */
  String pattern() {
    return prefix + "??????{????????????}";
  }
}
