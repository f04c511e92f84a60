package dev.ratelimit.replay.log;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * The requests of several files in order of time.
 *
 * <p>A server stamps a request when it arrives and writes the line when it ends, so a log is only
 * nearly sorted. A fixed number of lines wait in a heap. Bounding it by lines and not by time also
 * keeps one stamp from the far future from hurrying the clock.
 */
public final class Timeline implements AutoCloseable {

  private record Entry(Request request, long arrival, LogFile file) {}

  private static final Comparator<Entry> EARLIEST =
      Comparator.comparingLong((Entry line) -> line.request().millis())
          .thenComparingLong(Entry::arrival);

  private final List<LogFile> files = new ArrayList<>();
  private final Queue<Entry> heads = new PriorityQueue<>(EARLIEST);
  private final Queue<Entry> waiting = new PriorityQueue<>(EARLIEST);
  private final int reorder;
  private long arrivals;
  private long now;
  private long late;

  /** Puts right a line that stands up to {@code reorder} lines after its place. */
  public Timeline(List<Path> paths, LogOptions options, int reorder) {
    this.reorder = reorder;
    for (Path path : paths) {
      var file = new LogFile(path, options);
      files.add(file);
      if (!advance(file) && file.parser().summary().unreadable() > 0) {
        throw file.parser().nothingReadable();
      }
    }
    if (heads.isEmpty()) {
      throw new LogException("There are no requests in " + paths);
    }
    if (heads.stream().map(line -> line.request().http() == null).distinct().count() > 1) {
      throw new LogException("Logs with paths and logs without cannot be replayed together");
    }
  }

  private boolean advance(LogFile file) {
    Request request = file.next();
    return request != null && heads.add(new Entry(request, arrivals++, file));
  }

  /** Null at the end. */
  public @Nullable Request next() {
    while (waiting.size() <= reorder && !heads.isEmpty()) {
      Entry line = heads.remove();
      advance(line.file());
      // Replaying it at a later time would invent a burst.
      if (line.request().millis() < now) {
        late++;
      } else {
        waiting.add(line);
      }
    }
    if (waiting.isEmpty()) {
      return null;
    }
    Request request = waiting.remove().request();
    now = request.millis();
    return request;
  }

  /** The share of the bytes that is read, less the lines that still wait; -1 for a pipe. */
  public long percentDone() {
    long size = files.stream().mapToLong(LogFile::size).sum();
    long read = Math.min(size, files.stream().mapToLong(LogFile::bytesRead).sum());
    return size == 0 ? -1 : (long) (100.0 * read / size * (arrivals - waiting.size()) / arrivals);
  }

  public List<FileSummary> files() {
    return files.stream().map(file -> file.parser().summary()).toList();
  }

  /** The lines that were left out because their time had passed. */
  public long late() {
    return late;
  }

  @Override
  public void close() {
    files.forEach(LogFile::close);
  }
}
