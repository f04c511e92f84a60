package dev.ratelimit.internal.store.redis.connection;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Any other client, such as Redisson. It finds its own servers, so it is one endpoint here. */
record BorrowingDialer(RedisConnectionFactory factory) implements Dialer {

  @Override
  public Layout layout() {
    return new Layout(Layout.Kind.SINGLE, List.of(new Address("", 0)));
  }

  @Override
  public Node dial(Address address) {
    return new BorrowingNode(factory);
  }

  @Override
  public boolean isFor(RedisConnectionFactory other) {
    return other == factory;
  }

  /** Always complete: there is no way to tell whether an unknown client's threads are behind. */
  @Override
  public CompletableFuture<?> heartbeat() {
    return CompletableFuture.completedFuture(true);
  }

  @Override
  public boolean blocks() {
    return true;
  }

  @Override
  public void close() {
    // The factory is the application's.
  }
}
