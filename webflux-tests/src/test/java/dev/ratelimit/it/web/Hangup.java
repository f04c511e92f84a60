package dev.ratelimit.it.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.it.RunningApp;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;

/** A client that sends one request, and hangs up when it is closed. */
final class Hangup implements AutoCloseable {
  private final Socket socket;

  Hangup(RunningApp app, String path) throws IOException {
    socket = new Socket(InetAddress.getLoopbackAddress(), app.port());
    socket.setSoTimeout(60_000);
    socket
        .getOutputStream()
        .write(("GET " + path + " HTTP/1.1\r\nHost: a\r\n\r\n").getBytes(UTF_8));
  }

  /** Waits for the response to begin. */
  int status() throws IOException {
    return Integer.parseInt(new String(socket.getInputStream().readNBytes(12), UTF_8).substring(9));
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
