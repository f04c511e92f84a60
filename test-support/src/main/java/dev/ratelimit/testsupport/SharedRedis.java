package dev.ratelimit.testsupport;

import java.net.InetSocketAddress;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One Redis for the whole JVM, started at first use: a container where Docker runs, otherwise a
 * {@link RedisProcess}. Setting {@code redis.server} always gives a process.
 */
public final class SharedRedis {
  private static final int CONTAINER_PORT = 6379;

  private static @Nullable InetSocketAddress address;

  private SharedRedis() {}

  public static String host() {
    return address().getHostString();
  }

  public static int port() {
    return address().getPort();
  }

  private static synchronized InetSocketAddress address() {
    if (address == null) {
      address =
          System.getProperty(RedisProcess.BINARY_PROPERTY) != null
              ? startProcess()
              : Containers.start("redis:7", CONTAINER_PORT, Map.of())
                  .orElseGet(SharedRedis::startProcess);
    }
    return address;
  }

  private static InetSocketAddress startProcess() {
    RedisProcess redis = RedisProcess.start();
    return InetSocketAddress.createUnresolved(redis.host(), redis.port());
  }
}
