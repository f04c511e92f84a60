package dev.ratelimit.internal.store;

import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.SavableUsage;
import dev.ratelimit.algorithm.Usage;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;

/** Turns a {@link SavableUsage} into bytes and back. */
public final class UsageBytes {

  private UsageBytes() {}

  public static boolean canSave(Algorithm algorithm) {
    return algorithm.newUsage() instanceof SavableUsage;
  }

  public static byte[] save(Usage usage) {
    var bytes = new ByteArrayOutputStream();
    try {
      ((SavableUsage) usage).save(new DataOutputStream(bytes));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  /**
   * The saved usage, whose {@link Usage#expiresAt} is not set.
   *
   * @throws IOException if the bytes are damaged
   */
  public static Usage load(Algorithm algorithm, byte[] bytes) throws IOException {
    var usage = (SavableUsage) algorithm.newUsage();
    var in = new ByteArrayInputStream(bytes);
    try {
      usage.load(new DataInputStream(in));
    } catch (RuntimeException e) {
      throw new IOException(e);
    }
    if (in.available() > 0) {
      throw new IOException("Bytes are left over after the state");
    }
    return usage;
  }
}
