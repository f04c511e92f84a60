package dev.ratelimit.replay.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.apache.commons.compress.compressors.CompressorStreamFactory;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.FilenameUtils;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.commons.io.input.BoundedInputStream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/** One file's requests, in the order of its lines. */
final class LogFile implements Closeable {

  private static final Map<String, String> COMPRESSIONS =
      Map.of(
          "gz", CompressorStreamFactory.GZIP,
          "bz2", CompressorStreamFactory.BZIP2,
          "xz", CompressorStreamFactory.XZ,
          "zst", CompressorStreamFactory.ZSTANDARD);

  private final Path path;
  private final long size;
  private final BoundedInputStream bytes;
  private final BufferedReader lines;
  private final LogParser parser;

  /** Opens a file, or for {@code -} the standard input. */
  LogFile(Path path, LogOptions options) {
    this.path = path;
    parser = new LogParser(path.toString(), options);
    try {
      boolean piped = path.toString().equals("-");
      size = piped ? 0 : Files.size(path);
      bytes =
          BoundedInputStream.builder()
              .setInputStream(piped ? System.in : Files.newInputStream(path))
              .get();
      BOMInputStream text =
          BOMInputStream.builder()
              .setInputStream(unpacked())
              .setByteOrderMarks(
                  ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
              .get();
      String charset = Objects.requireNonNullElse(text.getBOMCharsetName(), UTF_8.name());
      lines = new BufferedReader(new InputStreamReader(text, charset));
    } catch (IOException e) {
      throw cannotRead(e);
    }
  }

  private InputStream unpacked() throws IOException {
    String compression =
        COMPRESSIONS.get(FilenameUtils.getExtension(path.toString()).toLowerCase(Locale.ROOT));
    return compression == null
        ? bytes
        : new CompressorStreamFactory(true)
            .createCompressorInputStream(compression, new BufferedInputStream(bytes));
  }

  /** Null at the end. */
  @Nullable Request next() {
    try {
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        Request request = parser.parse(line);
        if (request != null) {
          return request;
        }
      }
      return null;
    } catch (IOException e) {
      throw cannotRead(e);
    }
  }

  private LogException cannotRead(IOException cause) {
    return new LogException(
        "Cannot read " + path + ": " + NestedExceptionUtils.getMostSpecificCause(cause));
  }

  /** In bytes; 0 for a pipe. */
  long size() {
    return size;
  }

  long bytesRead() {
    return bytes.getCount();
  }

  LogParser parser() {
    return parser;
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
