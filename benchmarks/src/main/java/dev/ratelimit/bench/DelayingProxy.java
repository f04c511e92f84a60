package dev.ratelimit.bench;

import dev.ratelimit.internal.Daemons;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** A relay on loopback that holds every reply for a while, as a network would. */
final class DelayingProxy implements AutoCloseable {

  private final ServerSocket server = new ServerSocket(0, 128, InetAddress.getLoopbackAddress());
  private final ExecutorService readers = Executors.newCachedThreadPool(Daemons.named("relay"));
  private final ScheduledExecutorService delayed =
      Executors.newSingleThreadScheduledExecutor(Daemons.named("delay"));

  private interface Io {
    void run() throws IOException;
  }

  DelayingProxy(int targetPort, Duration delay) throws IOException {
    readers.execute(
        untilClosed(
            () -> {
              while (!server.isClosed()) {
                Socket client = server.accept();
                var target = new Socket(server.getInetAddress(), targetPort);
                client.setTcpNoDelay(true);
                target.setTcpNoDelay(true);
                readers.execute(untilClosed(() -> forward(client, target)));
                readers.execute(untilClosed(() -> forwardLate(target, client, delay)));
              }
            }));
  }

  int port() {
    return server.getLocalPort();
  }

  private static void forward(Socket from, Socket to) throws IOException {
    try (from;
        to) {
      from.getInputStream().transferTo(to.getOutputStream());
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private void forwardLate(Socket from, Socket to, Duration delay) throws IOException {
    byte[] buffer = new byte[1 << 16];
    for (int read; (read = from.getInputStream().read(buffer)) > 0; ) {
      byte[] bytes = Arrays.copyOf(buffer, read);
      delayed.schedule(
          untilClosed(() -> to.getOutputStream().write(bytes)),
          delay.toNanos(),
          TimeUnit.NANOSECONDS);
    }
  }

  private static Runnable untilClosed(Io work) {
    return () -> {
      try {
        work.run();
      } catch (IOException closed) {
        // One end has gone, which is how every connection here ends.
      }
    };
  }

  @Override
  public void close() {
    untilClosed(server::close).run();
    readers.shutdownNow();
    delayed.shutdownNow();
  }
}
