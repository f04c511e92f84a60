package dev.ratelimit.internal;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;

/** Short, printable stand-ins for text that may be long or secret. */
public final class Digests {

  private Digests() {}

  /** The first {@code length} characters (up to 43) of the text's SHA-256, in URL-safe Base64. */
  public static String of(String text, int length) {
    // Every char as it is: an encoder would turn all broken surrogates into one question mark.
    ByteBuffer chars = ByteBuffer.allocate(2 * text.length());
    chars.asCharBuffer().put(text);
    try {
      byte[] digest = MessageDigest.getInstance("SHA-256").digest(chars.array());
      return Base64.getUrlEncoder().encodeToString(digest).substring(0, length);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every Java platform has SHA-256", e);
    }
  }
}
