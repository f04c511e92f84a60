package dev.ratelimit.it.redis;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/** One kept-alive connection to loopback. Unlike the JDK's clients it neither pools nor retries. */
final class HttpConnection implements AutoCloseable {

  /** Header names are in lower case. */
  record Response(int status, Map<String, String> headers, String body) {}

  private final int port;
  private Socket socket;
  private BufferedReader in;

  HttpConnection(int port) {
    this.port = port;
    open();
  }

  private void open() {
    try {
      socket = new Socket(InetAddress.getLoopbackAddress(), port);
      socket.setSoTimeout(60_000);
      in = new BufferedReader(new InputStreamReader(socket.getInputStream(), ISO_8859_1));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Response get(String path, String apiKey) {
    try {
      String request =
          "GET " + path + " HTTP/1.1\r\nHost: localhost\r\nX-API-Key: " + apiKey + "\r\n\r\n";
      socket.getOutputStream().write(request.getBytes(ISO_8859_1));
      int status = Integer.parseInt(in.readLine().substring(9, 12));
      Map<String, String> headers = new HashMap<>();
      for (String line = in.readLine(); !line.isEmpty(); line = in.readLine()) {
        int colon = line.indexOf(':');
        headers.put(
            line.substring(0, colon).toLowerCase(Locale.ROOT), line.substring(colon + 1).strip());
      }
      String length = headers.get("content-length");
      String body = length != null ? read(Integer.parseInt(length)) : readChunks();
      if ("close".equals(headers.get("connection"))) {
        close();
        open();
      }
      return new Response(status, headers, body);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private String readChunks() throws IOException {
    var body = new StringBuilder();
    int length;
    do {
      length = Integer.parseInt(in.readLine(), 16);
      body.append(read(length));
      in.readLine();
    } while (length > 0);
    return body.toString();
  }

  private String read(int length) throws IOException {
    var text = new StringBuilder();
    while (text.length() < length) {
      text.append((char) in.read());
    }
    return text.toString();
  }

  @Override
  public void close() {
    try {
      socket.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
