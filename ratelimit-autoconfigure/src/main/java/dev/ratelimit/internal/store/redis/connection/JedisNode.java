package dev.ratelimit.internal.store.redis.connection;

import dev.ratelimit.internal.Daemons;
import java.io.IOException;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import javax.net.ssl.SSLSocket;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Connection;
import redis.clients.jedis.DefaultJedisSocketFactory;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.exceptions.JedisConnectionException;

/** A Jedis connection with a thread of its own, which sends all waiting commands in one write. */
final class JedisNode implements Node {

  private static final long TRUSTED_IDLE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

  private record Command(CommandArguments arguments, CompletableFuture<Object> reply) {}

  private final Socket socket;
  private final Connection connection;
  private final Consumer<JedisNode> onClose;
  private final ExecutorService thread = Executors.newSingleThreadExecutor(Daemons.named("jedis"));
  private final Queue<Command> waiting = new ConcurrentLinkedQueue<>();

  /** Completes when the thread next starts or stops waiting for Redis. */
  private volatile CompletableFuture<Boolean> nextTurn = new CompletableFuture<>();

  private volatile boolean awaitsRedis;
  private long usedAtNanos = System.nanoTime();

  /** Connects, blocking. */
  JedisNode(Address address, JedisClientConfig settings, Consumer<JedisNode> onClose) {
    this.onClose = onClose;
    Socket opened =
        new DefaultJedisSocketFactory(new HostAndPort(address.host(), address.port()), settings)
            .createSocket();
    socket = opened;
    try {
      // Jedis would quietly replace a closed socket by one that has not logged in.
      connection = new Connection(() -> opened, settings);
    } catch (RuntimeException refused) {
      closeSocket();
      throw refused;
    }
    // A late reply is still worth hearing. Whoever stops waiting closes the node.
    connection.setSoTimeout(0);
  }

  @Override
  public CompletableFuture<byte[]> run(
      LuaScript script, boolean whole, byte[][] keys, byte[][] arguments) {
    var command = new CommandArguments(whole ? Protocol.Command.EVAL : Protocol.Command.EVALSHA);
    command.add((Object) (whole ? script.source() : script.sha1()));
    command.add((Object) keys.length).addObjects((Object[]) keys).addObjects((Object[]) arguments);
    return send(command).thenApply(byte[].class::cast);
  }

  @Override
  public CompletableFuture<Reply> ask(String command, String... arguments) {
    return send(new CommandArguments(Protocol.Command.valueOf(command))
            .addObjects((Object[]) arguments))
        .thenApply(Reply::of);
  }

  private CompletableFuture<Object> send(CommandArguments arguments) {
    var command = new Command(arguments, new CompletableFuture<>());
    waiting.add(command);
    try {
      thread.execute(this::sendWaiting);
    } catch (RejectedExecutionException closed) {
      if (waiting.remove(command)) {
        command.reply().completeExceptionally(notSent());
      }
    }
    return command.reply();
  }

  private static AlreadyClosedException notSent() {
    return new AlreadyClosedException(new JedisConnectionException("The connection has closed"));
  }

  private void sendWaiting() {
    if (waiting.isEmpty()) {
      return;
    }
    boolean open = isOpen();
    List<Command> batch = new ArrayList<>();
    for (Command next = waiting.poll(); next != null; next = waiting.poll()) {
      batch.add(next);
    }
    try {
      if (!open) {
        throw notSent();
      }
      batch.forEach(command -> connection.sendCommand(command.arguments()));
      List<Object> replies = read(batch.size());
      for (int i = 0; i < replies.size(); i++) {
        if (replies.get(i) instanceof Throwable error) {
          batch.get(i).reply().completeExceptionally(error);
        } else {
          batch.get(i).reply().complete(replies.get(i));
        }
      }
    } catch (RuntimeException lost) {
      closeSocket();
      batch.forEach(command -> command.reply().completeExceptionally(lost));
    }
  }

  /**
   * An idle socket shows that Redis has closed it only when it is used, and a script that failed so
   * cannot safely be sent again. A ping can.
   */
  private boolean isOpen() {
    if (!socket.isClosed() && System.nanoTime() - usedAtNanos > TRUSTED_IDLE_NANOS) {
      try {
        connection.sendCommand(Protocol.Command.PING);
        read(1);
      } catch (JedisConnectionException closed) {
        closeSocket();
      }
    }
    return !socket.isClosed();
  }

  private List<Object> read(int replies) {
    takeTurn(true);
    try {
      return connection.getMany(replies);
    } finally {
      usedAtNanos = System.nanoTime();
      takeTurn(false);
    }
  }

  private void takeTurn(boolean awaiting) {
    CompletableFuture<Boolean> turn = nextTurn;
    awaitsRedis = awaiting;
    nextTurn = new CompletableFuture<>();
    turn.complete(awaiting);
  }

  /** Complete unless the thread is behind: with a command to send, or a reply to read. */
  CompletableFuture<?> heartbeat() {
    CompletableFuture<?> turn = nextTurn;
    boolean behind = !socket.isClosed() && (awaitsRedis ? hasUnreadBytes() : !waiting.isEmpty());
    return behind ? turn : CompletableFuture.completedFuture(true);
  }

  private boolean hasUnreadBytes() {
    try {
      // Asking a TLS socket can block while it is being read.
      return !(socket instanceof SSLSocket) && socket.getInputStream().available() > 0;
    } catch (IOException closed) {
      return false;
    }
  }

  private void closeSocket() {
    try {
      socket.close();
    } catch (IOException alreadyBroken) {
      // Nothing is left to release.
    }
    nextTurn.complete(false);
  }

  @Override
  public void close() {
    closeSocket();
    thread.shutdown();
    onClose.accept(this);
  }
}
