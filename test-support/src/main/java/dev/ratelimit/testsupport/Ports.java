package dev.ratelimit.testsupport;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Free loopback ports. They lie below the ephemeral range, so that no outgoing connection takes one
 * while its server is down.
 */
public final class Ports {
  public static final String LOOPBACK = "127.0.0.1";

  private static final int CLUSTER_BUS_OFFSET = 10_000;
  private static final Set<Integer> handedOut = ConcurrentHashMap.newKeySet();

  private Ports() {}

  /** Returns a free port that this JVM has not handed out before. */
  public static int free() {
    return ThreadLocalRandom.current()
        .ints(1_000, 10_000, 20_000)
        .filter(port -> handedOut.add(port) && isFree(port) && isFree(port + CLUSTER_BUS_OFFSET))
        .findFirst()
        .orElseThrow(() -> new IllegalStateException("No free port on " + LOOPBACK));
  }

  private static boolean isFree(int port) {
    try {
      new ServerSocket(port, 1, InetAddress.getLoopbackAddress()).close();
      return true;
    } catch (IOException taken) {
      return false;
    }
  }
}
