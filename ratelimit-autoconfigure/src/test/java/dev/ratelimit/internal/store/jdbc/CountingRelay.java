package dev.ratelimit.internal.store.jdbc;

import dev.ratelimit.testsupport.SqlServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/** Stands between a client and a database, and counts each connection's round trips. */
final class CountingRelay implements AutoCloseable {

  private final ServerSocket listener = new ServerSocket(0, 10, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();

  final AtomicInteger roundTrips = new AtomicInteger();

  CountingRelay(SqlServer server) throws IOException {
    threads.execute(
        () -> {
          try {
            while (true) {
              Socket client = listener.accept();
              Socket database = new Socket(server.host(), server.port());
              var asked = new AtomicBoolean();
              threads.execute(() -> copy(client, database, () -> asked.set(true)));
              threads.execute(
                  () ->
                      copy(
                          database,
                          client,
                          () -> roundTrips.addAndGet(asked.getAndSet(false) ? 1 : 0)));
            }
          } catch (IOException closed) {
            threads.shutdown();
          }
        });
  }

  private static void copy(Socket from, Socket to, Runnable onData) {
    try (from;
        to) {
      to.setTcpNoDelay(true);
      byte[] buffer = new byte[1 << 16];
      for (int length; (length = from.getInputStream().read(buffer)) >= 0; ) {
        onData.run();
        to.getOutputStream().write(buffer, 0, length);
      }
    } catch (IOException closed) {
      // One side has hung up.
    }
  }

  int port() {
    return listener.getLocalPort();
  }

  @Override
  public void close() throws IOException {
    listener.close();
  }
}
