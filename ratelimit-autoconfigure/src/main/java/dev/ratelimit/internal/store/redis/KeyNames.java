package dev.ratelimit.internal.store.redis;

import dev.ratelimit.internal.Digests;
import dev.ratelimit.store.Charge;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;

/**
 * Redis's names for keys: {@code prefix:1KKKKKK{CCCCCCCCCCCC}}. After the format version come a
 * digest of the rule, algorithm and window, and a digest of the client's key. The latter is the
 * hash tag, so a Cluster spreads clients over its shards and keeps one client's rules together.
 * Names are most of Redis's memory, hence short.
 *
 * <p>With partitions, the client's partition is the tag: {@code prefix:1KKKKKKCCCCCCCCCCCC{P}}.
 */
final class KeyNames {

  private static final String FORMAT_VERSION = "1";
  private static final int CLIENT_LENGTH = 12;
  private static final byte[] CLOSING_BRACE = {'}'};

  private final String prefix;
  private final @Nullable Partitions partitions;
  private final Map<String, byte[]> keyspaces = new ConcurrentHashMap<>();

  /** With null for partitions, each client has a slot by its own digest. */
  KeyNames(String prefix, @Nullable Integer partitions) {
    this.prefix = prefix + ":" + FORMAT_VERSION;
    this.partitions = partitions == null ? null : new Partitions(partitions);
  }

  byte[] of(Charge charge, Digests digests) {
    return of(charge.keyspace().id(), charge.key(), digests);
  }

  private byte[] of(String keyspace, String clientKey, Digests digests) {
    byte[] start = keyspaces.computeIfAbsent(keyspace, this::startOf);
    byte[] end = partitions == null ? CLOSING_BRACE : partitions.tagOf(clientKey);
    byte[] name = Arrays.copyOf(start, start.length + CLIENT_LENGTH + end.length);
    System.arraycopy(digests.base64(clientKey), 0, name, start.length, CLIENT_LENGTH);
    System.arraycopy(end, 0, name, name.length - end.length, end.length);
    return name;
  }

  private byte[] startOf(String keyspace) {
    return bytes(prefix + Digests.of(keyspace, 6) + (partitions == null ? "{" : ""));
  }

  /** A name of no rule, in the slot of the client's keys. */
  byte[] scratchFor(String clientKey) {
    return of("#scratch", clientKey, new Digests());
  }

  byte[][] scratchInTwoSlots() {
    return new byte[][] {bytes(prefix + "{a}"), bytes(prefix + "{b}")};
  }

  /** Is equal for clients whose keys are sure to share a slot. */
  Object slotGroupOf(String clientKey) {
    return partitions == null ? clientKey : partitions.slotOf(clientKey);
  }

  int slotOf(String clientKey) {
    return partitions == null
        ? ClusterSlotHashUtil.calculateSlot(hashTagOf(clientKey))
        : partitions.slotOf(clientKey);
  }

  /** What decides the slot of all a client's keys, unless there are partitions. */
  static String hashTagOf(String clientKey) {
    return Digests.of(clientKey, CLIENT_LENGTH);
  }

  /** Matches these names, and not those under a longer prefix. */
  String pattern() {
    String client = "?".repeat(CLIENT_LENGTH);
    return prefix + "??????" + (partitions == null ? "{" + client + "}" : client + "{*}");
  }

  private static byte[] bytes(String text) {
    return text.getBytes(StandardCharsets.UTF_8);
  }
}
