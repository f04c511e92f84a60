package dev.ratelimit.internal.store.jdbc;

import dev.ratelimit.internal.Digests;
import dev.ratelimit.store.Charge;
import java.nio.charset.StandardCharsets;
import java.util.UUID;

/**
 * The ids of an application's rows: the format's version, a digest of the key prefix, and a digest
 * of the rule and the client's key. They are ASCII, so Java and the database sort them alike.
 */
final class RowIds {

  static final String FORMAT = "1";

  /** Sorts after every character of a digest. */
  private static final String END = "~";

  static final String FORMAT_END = FORMAT + END;

  private static final int KEY_LENGTH = 20;

  private final Digests digests = new Digests();
  private final String start;

  RowIds(String keyPrefix) {
    start = FORMAT + Digests.of(keyPrefix, 6);
  }

  /** For one thread at a time. */
  String of(Charge charge) {
    byte[] digest = digests.base64(charge.keyspace().id() + "\0" + charge.key());
    return start + new String(digest, 0, KEY_LENGTH, StandardCharsets.US_ASCII);
  }

  String random() {
    return start + Digests.of(UUID.randomUUID().toString(), KEY_LENGTH);
  }

  String beforeAll() {
    return start;
  }

  String afterAll() {
    return start + END;
  }
}
