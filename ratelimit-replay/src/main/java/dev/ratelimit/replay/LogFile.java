package dev.ratelimit.replay;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.commons.io.input.BoundedInputStream;
import org.jspecify.annotations.Nullable;

/** One file's requests, in the order of its lines. The first line in a known format sets it. */
final class LogFile implements Closeable {

  private static final LineFormat ACCESS_LOG = new AccessLogFormat();
  private static final Pattern EMPTY_OR_COMMENT = Pattern.compile("[\\s,;|\"]*+|#.*+|sep=.");
  private static final int LINES_NAMED = 5;

  private final Path path;
  private final long size;
  private final BoundedInputStream bytes;
  private final BufferedReader lines;
  private final List<Long> firstUnreadable = new ArrayList<>();
  private @Nullable LineFormat format;
  private long lineNumber;
  private long unreadable;

  /** Opens a file, or for {@code -} the standard input. */
  LogFile(Path path) {
    this.path = path;
    try {
      boolean piped = path.toString().equals("-");
      size = piped ? 0 : Files.size(path);
      bytes =
          BoundedInputStream.builder()
              .setInputStream(piped ? System.in : Files.newInputStream(path))
              .get();
      InputStream plain = path.toString().endsWith(".gz") ? new GZIPInputStream(bytes) : bytes;
      lines =
          new BufferedReader(
              new InputStreamReader(BOMInputStream.builder().setInputStream(plain).get(), UTF_8));
    } catch (IOException e) {
      throw cannotRead(e);
    }
  }

  /** Null at the end. */
  @Nullable Request next() {
    try {
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        lineNumber++;
        Request request = EMPTY_OR_COMMENT.matcher(line).matches() ? null : read(line);
        if (request != null) {
          return request;
        }
      }
      return null;
    } catch (IOException e) {
      throw cannotRead(e);
    }
  }

  private @Nullable Request read(String line) {
    if (format == null) {
      format = ACCESS_LOG.read(line) != null ? ACCESS_LOG : CsvFormat.startingWith(line);
    }
    Request request = format == null ? null : format.read(line);
    if (request == null && (format == null || !format.isHeader(line))) {
      unreadable++;
      if (firstUnreadable.size() < LINES_NAMED) {
        firstUnreadable.add(lineNumber);
      }
    }
    return request;
  }

  private ReplayException cannotRead(IOException cause) {
    return new ReplayException("Cannot read " + path + ": " + cause);
  }

  Path path() {
    return path;
  }

  /** In bytes; 0 for a pipe. */
  long size() {
    return size;
  }

  long bytesRead() {
    return bytes.getCount();
  }

  long unreadable() {
    return unreadable;
  }

  /** Line numbers, and not the lines, which may hold secrets. */
  List<Long> firstUnreadable() {
    return firstUnreadable;
  }

  @Override
  public void close() {
    try {
      lines.close();
    } catch (IOException e) {
      throw cannotRead(e);
    }
  }
}
