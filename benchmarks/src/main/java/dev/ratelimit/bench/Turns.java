package dev.ratelimit.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import org.springframework.util.Assert;

/**
 * Lets several JVMs run one at a time, in rounds. A shared machine's speed drifts from minute to
 * minute, and short turns spread that drift over all alike.
 */
final class Turns implements AutoCloseable {

  private final ServerSocket server = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());

  Turns() throws IOException {}

  int port() {
    return server.getLocalPort();
  }

  static Socket await(Workload workload) {
    try {
      var turn = new Socket(InetAddress.getLoopbackAddress(), workload.number("turns", 0));
      Assert.state(turn.getInputStream().read() >= 0, "Another JVM has failed");
      return turn;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static void end(Socket turn) {
    try {
      turn.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Once so many JVMs wait, gives each its turn. */
  void round(int players) throws IOException {
    List<Socket> waiting = new ArrayList<>();
    try {
      while (waiting.size() < players) {
        waiting.add(server.accept());
      }
      for (Socket turn : waiting) {
        turn.getOutputStream().write(1);
        turn.getInputStream().readAllBytes();
      }
    } finally {
      for (Socket turn : waiting) {
        turn.close();
      }
    }
  }

  @Override
  public void close() throws IOException {
    server.close();
  }
}
