package dev.ratelimit.internal.store.overrides;

import dev.ratelimit.RateLimitClock;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a table in step with a journal. One thread uses it, but any may read the table and time.
 *
 * <p>Each read begins with the last line that was read before. Lines go only from the start, so
 * while that one is there, nothing has been missed. If it is gone or different, the journal was
 * emptied, restored or shortened meanwhile: it is then read into a new table, and the old one stays
 * in force until that is whole.
 *
 * <p>When most lines are outdated, the rest are copied to the end, and all before them are dropped.
 * Any instance may do that, or go on where another stopped.
 */
final class JournalFollower {
  static final int LINES_PER_WRITE = 250;

  private static final Log log = LogFactory.getLog(JournalFollower.class);
  private static final int LINES_PER_READ = 2000;
  private static final int TOLERATED_OUTDATED_LINES = 1000;
  private static final long TIME_CHECK_NANOS = TimeUnit.SECONDS.toNanos(5);

  /** The store's clock seems behind when a reply is slow, so a step back this small is ignored. */
  private static final long SLOW_REPLY_MILLIS = 250;

  private final Journal journal;
  private final RateLimitClock clock;
  private volatile OverrideTable inForce = new OverrideTable();
  private volatile long clockOffset;
  private @Nullable Long timeCheckedAtNanos;

  /** The table in force, except while the journal is read anew. */
  private OverrideTable table = inForce;

  private long oldest = 1;
  private long last;
  private String lastLine = "";

  /** While the journal is being shortened: the line that will be its first, and those to save. */
  private long keptFrom;

  private final Deque<OverrideTable.Row> toCopy = new ArrayDeque<>();

  JournalFollower(Journal journal, RateLimitClock clock) {
    this.journal = journal;
    this.clock = clock;
  }

  OverrideTable table() {
    return inForce;
  }

  /** The store's time, as far as it tells it. */
  long now() {
    return clock.millis() + clockOffset;
  }

  void catchUp() {
    while (!readToEnd()) {
      // A long journal takes several pages.
    }
    if (table != inForce) {
      if (last == 0 && !inForce.isEmpty()) {
        log.warn("The rate limit store was emptied, so its " + inForce.size() + " override(s) end");
      }
      inForce = table;
    }
  }

  private boolean readToEnd() {
    boolean withTime =
        timeCheckedAtNanos == null || System.nanoTime() - timeCheckedAtNanos > TIME_CHECK_NANOS;
    Journal.Page page = journal.read(last, LINES_PER_READ, withTime);
    if (withTime) {
      setTime(page.time());
      table.removeEnded(now());
    }
    List<String> lines = page.lines();
    oldest = page.oldest();
    if (last == 0) {
      last = oldest - 1;
      apply(lines);
    } else if (oldest <= last && !lines.isEmpty() && lines.get(0).equals(lastLine)) {
      apply(lines.subList(1, lines.size()));
    } else {
      startOver();
      return false;
    }
    return lines.size() < LINES_PER_READ;
  }

  private void setTime(@Nullable Long storeTime) {
    long offset = storeTime == null ? 0 : storeTime - clock.millis();
    if (timeCheckedAtNanos == null
        || offset > clockOffset
        || offset < clockOffset - SLOW_REPLY_MILLIS) {
      clockOffset = offset;
    }
    timeCheckedAtNanos = System.nanoTime();
  }

  private void startOver() {
    table = new OverrideTable();
    last = 0;
    keptFrom = 0;
    toCopy.clear();
  }

  private void apply(List<String> lines) {
    long now = now();
    for (String line : lines) {
      last++;
      lastLine = line;
      OverrideEntry entry = OverrideEntry.parse(line);
      if (entry != null) {
        table.put(entry, last, now);
      }
    }
  }

  /** Follows {@link #catchUp}. False if another instance has written since. */
  boolean append(Collection<OverrideEntry> entries) {
    List<String> lines = entries.stream().map(OverrideEntry::line).toList();
    if (!lines.isEmpty() && !journal.append(last, lines)) {
      return false;
    }
    apply(lines);
    return true;
  }

  /** Follows {@link #catchUp}. Takes one short step, and says whether there was one to take. */
  boolean shorten() {
    if (keptFrom <= oldest) {
      if (last - oldest < 2L * table.size() + TOLERATED_OUTDATED_LINES) {
        return false;
      }
      keptFrom = last;
      toCopy.clear();
      table.rows().filter(row -> row.position() < keptFrom).forEach(toCopy::add);
    }
    List<OverrideTable.Row> batch = new ArrayList<>();
    while (batch.size() < LINES_PER_WRITE && !toCopy.isEmpty()) {
      OverrideTable.Row row = toCopy.pop();
      if (row.equals(table.row(row.entry().rule(), row.entry().id()))) {
        batch.add(row);
      }
    }
    if (batch.isEmpty()) {
      journal.dropBefore(keptFrom);
    } else {
      // They stay listed until their copies are seen, whatever becomes of this write.
      batch.forEach(toCopy::push);
      append(batch.stream().map(OverrideTable.Row::entry).toList());
    }
    return true;
  }

  void clear() {
    journal.clear();
    startOver();
    inForce = table;
  }
}
