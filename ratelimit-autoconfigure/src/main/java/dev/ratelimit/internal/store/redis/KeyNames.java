package dev.ratelimit.internal.store.redis;

import dev.ratelimit.internal.Digests;
import dev.ratelimit.store.Charge;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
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
  private static final int TAG_LENGTH = 12;

  private final String prefix;
  private final Map<String, byte[]> keyspaces = new ConcurrentHashMap<>();

  KeyNames(String prefix) {
    this.prefix = prefix + ":" + FORMAT_VERSION;
  }

  byte[] of(Charge charge, Digests digests) {
    byte[] start = keyspaces.computeIfAbsent(charge.keyspace().id(), this::startOf);
    byte[] name = Arrays.copyOf(start, start.length + TAG_LENGTH + 1);
    System.arraycopy(digests.base64(charge.key()), 0, name, start.length, TAG_LENGTH);
    name[name.length - 1] = '}';
    return name;
  }

  private byte[] startOf(String keyspace) {
    return (prefix + Digests.of(keyspace, 6) + "{").getBytes(StandardCharsets.UTF_8);
  }

  /** What decides the slot of all a client's keys. */
  static String hashTagOf(String clientKey) {
    return Digests.of(clientKey, TAG_LENGTH);
  }

  /** Matches these names, and not those under a longer prefix. */
  String pattern() {
    return prefix + "??????{????????????}";
  }
}
