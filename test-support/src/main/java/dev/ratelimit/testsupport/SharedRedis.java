package dev.ratelimit.testsupport;

import java.net.InetSocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.testcontainers.containers.GenericContainer;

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
      // Testcontainers' own probe is slower and logs errors when there is no engine.
      boolean useDocker =
          System.getProperty(RedisProcess.BINARY_PROPERTY) == null
              && Programs.succeeds("docker", "version");
      address = useDocker ? startContainer() : startProcess();
    }
    return address;
  }

  private static InetSocketAddress startContainer() {
    GenericContainer<?> redis = new GenericContainer<>("redis:7");
    redis.addExposedPort(CONTAINER_PORT);
    redis.setPortBindings(List.of(Ports.LOOPBACK + "::" + CONTAINER_PORT));
    redis.start();
    return InetSocketAddress.createUnresolved(redis.getHost(), redis.getMappedPort(CONTAINER_PORT));
  }

  private static InetSocketAddress startProcess() {
    RedisProcess redis = RedisProcess.start();
    return InetSocketAddress.createUnresolved(redis.host(), redis.port());
  }
}
