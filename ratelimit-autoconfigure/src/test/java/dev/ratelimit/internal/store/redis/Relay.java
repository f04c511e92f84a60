package dev.ratelimit.internal.store.redis;

import dev.ratelimit.testsupport.Ports;
import dev.ratelimit.testsupport.RedisProcess;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;

/** Passes connections on to a Redis, and loses them as a firewall or a load balancer does. */
final class Relay implements AutoCloseable {

  /** What becomes of the bytes that a client sends on a connection that was forgotten. */
  enum Loss {
    DROPPED,
    RESET
  }

  private final RedisProcess redis;
  private final ServerSocket listener;
  private final List<Pipe> pipes = new CopyOnWriteArrayList<>();
  private final AtomicBoolean losesNextScriptReply = new AtomicBoolean();

  Relay(RedisProcess redis) throws IOException {
    this.redis = redis;
    listener = new ServerSocket(0, 50, InetAddress.getAllByName(Ports.LOOPBACK)[0]);
    untilClosed(() -> pipes.add(new Pipe(listener.accept())));
  }

  int port() {
    return listener.getLocalPort();
  }

  int connectionsSoFar() {
    return pipes.size();
  }

  /** Forgets the present connections, and tells nobody. */
  void forget(Loss loss) {
    pipes.forEach(pipe -> pipe.loss = loss);
  }

  /** Lets the next script run, and closes its connection in place of the reply. */
  void loseNextScriptReply() {
    losesNextScriptReply.set(true);
  }

  @Override
  public void close() throws IOException {
    listener.close();
    pipes.forEach(Pipe::close);
  }

  private interface Step {
    void run() throws IOException;
  }

  private static void untilClosed(Step step) {
    var thread =
        new Thread(
            () -> {
              try {
                while (true) {
                  step.run();
                }
              } catch (IOException closed) {
                // That is how every connection ends.
              }
            });
    thread.setDaemon(true);
    thread.start();
  }

  private final class Pipe {
    private final Socket client;
    private final Socket server = new Socket(redis.host(), redis.port());
    private volatile Loss loss;
    private volatile boolean losesReply;

    Pipe(Socket client) throws IOException {
      this.client = client;
      client.setSoLinger(true, 0);
      untilClosed(this::passRequest);
      untilClosed(this::passReply);
    }

    private void passRequest() throws IOException {
      byte[] bytes = read(client);
      if (loss == Loss.RESET) {
        close();
      } else if (loss == null) {
        losesReply |=
            new String(bytes, StandardCharsets.ISO_8859_1).contains("EVALSHA")
                && losesNextScriptReply.getAndSet(false);
        server.getOutputStream().write(bytes);
      }
    }

    private void passReply() throws IOException {
      byte[] bytes = read(server);
      if (losesReply) {
        close();
      }
      client.getOutputStream().write(bytes);
    }

    private byte[] read(Socket socket) throws IOException {
      byte[] buffer = new byte[16_384];
      int length = socket.getInputStream().read(buffer);
      if (length < 0) {
        close();
        throw new IOException("Closed");
      }
      return Arrays.copyOf(buffer, length);
    }

    void close() {
      try (client) {
        server.close();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
