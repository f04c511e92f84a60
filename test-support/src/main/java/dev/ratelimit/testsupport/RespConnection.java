package dev.ratelimit.testsupport;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;

/** A minimal Redis client for text values, independent of the client under test. */
public final class RespConnection implements AutoCloseable {
  private static final int TIMEOUT_MILLIS = 10_000;

  private final Socket socket;
  private final DataInputStream in;

  public RespConnection(String host, int port) {
    try {
      socket = new Socket(host, port);
      socket.setSoTimeout(TIMEOUT_MILLIS);
      in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot connect to " + host + ":" + port, e);
    }
  }

  /**
   * Sends a command and returns the values of its reply, with arrays flattened and nil left out.
   *
   * @throws IllegalStateException if Redis answers with an error
   */
  public List<String> call(String... args) {
    StringBuilder request = new StringBuilder("*" + args.length + "\r\n");
    for (String arg : args) {
      request
          .append('$')
          .append(arg.getBytes(UTF_8).length)
          .append("\r\n")
          .append(arg)
          .append("\r\n");
    }
    try {
      socket.getOutputStream().write(request.toString().getBytes(UTF_8));
      List<String> values = new ArrayList<>();
      readReply(values);
      return values;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void readReply(List<String> values) throws IOException {
    byte type = in.readByte();
    String header = readLine();
    switch (type) {
      case '-' -> throw new IllegalStateException(header);
      case '*' -> {
        for (int left = Integer.parseInt(header); left > 0; left--) {
          readReply(values);
        }
      }
      case '$' -> {
        int length = Integer.parseInt(header);
        if (length >= 0) {
          values.add(new String(in.readNBytes(length), UTF_8));
          readLine();
        }
      }
      default -> values.add(header);
    }
  }

  private String readLine() throws IOException {
    StringBuilder line = new StringBuilder();
    for (int next = in.readUnsignedByte(); next != '\r'; next = in.readUnsignedByte()) {
      line.append((char) next);
    }
    in.skipNBytes(1);
    return line.toString();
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
