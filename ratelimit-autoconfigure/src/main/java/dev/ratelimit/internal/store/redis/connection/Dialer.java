package dev.ratelimit.internal.store.redis.connection;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ClassUtils;

/**
 * Opens connections with the credentials, TLS and database of the application's running client.
 * These are taken from the client and never worked out again from the factory's settings, so they
 * are right however the application came by them.
 */
interface Dialer extends AutoCloseable {

  Layout layout();

  /** Connects to a server, blocking. */
  Node dial(Address address);

  /** Connects to one of the layout's seeds, which may have credentials of their own. Blocks. */
  default Node dialSeed(Address address) {
    return dial(address);
  }

  /** Whether this still stands for the factory, which may have been restarted or replaced. */
  boolean isFor(RedisConnectionFactory factory);

  /** Completes once the client's threads have had a turn, in which they would have read a reply. */
  CompletableFuture<?> heartbeat();

  /** The client's event loop, if the calling thread is one. */
  default @Nullable Executor currentEventLoop() {
    return null;
  }

  /** Whether a call holds a thread until its reply. */
  boolean blocks();

  @Override
  void close();

  /** Throws if the factory is not running. */
  static Dialer of(RedisConnectionFactory factory, Duration timeout) {
    if (isOfClient(factory, "lettuce.LettuceConnectionFactory")) {
      return new LettuceDialer(factory, timeout);
    }
    return isOfClient(factory, "jedis.JedisConnectionFactory")
        ? new JedisDialer(factory, timeout)
        : new BorrowingDialer(factory);
  }

  /** The factory that a Spring proxy, such as a scoped one, stands for right now. */
  static RedisConnectionFactory behindProxies(RedisConnectionFactory factory) {
    try {
      return factory instanceof Advised proxy
              && proxy.getTargetSource().getTarget() instanceof RedisConnectionFactory target
          ? behindProxies(target)
          : factory;
    } catch (Exception e) {
      throw new IllegalStateException("The RedisConnectionFactory cannot be created", e);
    }
  }

  /** By name, since either client may be absent. */
  private static boolean isOfClient(RedisConnectionFactory factory, String name) {
    String fullName = ClassUtils.getPackageName(RedisConnectionFactory.class) + "." + name;
    for (Class<?> type = factory.getClass(); type != null; type = type.getSuperclass()) {
      if (type.getName().equals(fullName)) {
        return true;
      }
    }
    return false;
  }
}
