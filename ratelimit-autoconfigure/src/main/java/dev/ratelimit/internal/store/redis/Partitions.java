package dev.ratelimit.internal.store.redis;

import java.nio.charset.StandardCharsets;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;

/**
 * A fixed number of hash tags that all clients share. The slots are cut into that many equal ranges
 * with one tag in each, so that even a few partitions spread evenly over the shards.
 */
final class Partitions {

  private static final int SLOTS = ClusterSlotHashUtil.SLOT_COUNT;

  /** Multiplying by this scatters the hash codes of keys that look alike. */
  private static final int GOLDEN_RATIO = 0x9E3779B9;

  private final byte[][] tags;
  private final int[] slots;

  Partitions(int count) {
    tags = new byte[count][];
    slots = new int[count];
    for (int number = 0, found = 0; found < count; number++) {
      // The count is in the tag, so that a change of it never mixes old keys with new.
      String tag = "{" + count + "-" + number + "}";
      int slot = ClusterSlotHashUtil.calculateSlot(tag);
      int partition = slot * count / SLOTS;
      if (tags[partition] == null) {
        tags[partition] = tag.getBytes(StandardCharsets.US_ASCII);
        slots[partition] = slot;
        found++;
      }
    }
  }

  /** With its braces. */
  byte[] tagOf(String clientKey) {
    return tags[partitionOf(clientKey)];
  }

  int slotOf(String clientKey) {
    return slots[partitionOf(clientKey)];
  }

  /** Java specifies a string's hash code, so all instances agree. */
  private int partitionOf(String clientKey) {
    long scattered = Integer.toUnsignedLong(clientKey.hashCode() * GOLDEN_RATIO);
    return (int) ((scattered * tags.length) >>> Integer.SIZE);
  }
}
