package dev.ratelimit.internal;

import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;

/** Short, printable stand-ins for text that may be long or secret. One thread uses an instance. */
public final class Digests {

  private final MessageDigest sha256;

  public Digests() {
    try {
      sha256 = MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every Java platform has SHA-256", e);
    }
  }

  /** The first {@code length} characters (up to 43) of {@link #base64}. */
  public static String of(String text, int length) {
    return new String(new Digests().base64(text), 0, length, StandardCharsets.US_ASCII);
  }

  /** The text's SHA-256, in URL-safe Base64. */
  public byte[] base64(String text) {
    // Every char as it is: an encoder would turn all broken surrogates into one question mark.
    byte[] chars = new byte[2 * text.length()];
    for (int i = 0; i < text.length(); i++) {
      chars[2 * i] = (byte) (text.charAt(i) >> 8);
      chars[2 * i + 1] = (byte) text.charAt(i);
    }
    return Base64.getUrlEncoder().encode(sha256.digest(chars));
  }
}
