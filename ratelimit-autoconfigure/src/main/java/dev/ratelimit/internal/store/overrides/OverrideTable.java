package dev.ratelimit.internal.store.overrides;

import java.util.Map;
import java.util.NavigableSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** The latest entry of each key. One thread at a time writes, and any may read. */
public final class OverrideTable {
  /** About 100 MB of heap on every instance. */
  static final int MAX_ENTRIES = 500_000;

  /** An entry, and where the journal has it. */
  record Row(OverrideEntry entry, long position) {}

  /** Requests look up by hash, and listings go by order. */
  private record RuleRows(Map<String, Row> byId, NavigableSet<String> ids) {}

  private final Map<String, RuleRows> keys = new ConcurrentHashMap<>();
  private final Map<String, Row> pauses = new ConcurrentHashMap<>();
  private volatile int size;

  public boolean isEmpty() {
    return size == 0;
  }

  int size() {
    return size;
  }

  public boolean hasKeysOf(String rule) {
    return keys.containsKey(rule);
  }

  /** The entry, which may have ended. */
  public @Nullable OverrideEntry get(String rule, String id) {
    Row row = row(rule, id);
    return row == null ? null : row.entry();
  }

  @Nullable Row row(String rule, String id) {
    if (id.equals(OverrideEntry.PAUSE)) {
      return pauses.get(rule);
    }
    RuleRows rows = keys.get(rule);
    return rows == null ? null : rows.byId().get(id);
  }

  /** A rule's entries that are in force, in the order of their ids, from after the given one. */
  public Stream<OverrideEntry> after(String rule, String id, long now) {
    RuleRows rows = keys.get(rule);
    return rows == null
        ? Stream.empty()
        : rows.ids().tailSet(id, false).stream()
            .map(rows.byId()::get)
            .filter(row -> row != null && row.entry().endsAt() > now)
            .map(Row::entry);
  }

  Stream<Row> rows() {
    return Stream.concat(
        pauses.values().stream(),
        keys.values().stream().flatMap(rows -> rows.byId().values().stream()));
  }

  /** Throws if the change would add a key to a table that, with those underway, is full. */
  void requireRoom(OverrideChange change, int underway) {
    Assert.isTrue(
        size + underway < MAX_ENTRIES
            || change.millis() == 0
            || change.id().equals(OverrideEntry.PAUSE)
            || row(change.rule(), change.id()) != null,
        "A store holds at most " + MAX_ENTRIES + " overrides. Use a LimitResolver for more");
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // there is one writer
  void put(OverrideEntry entry, long position, long now) {
    boolean inForce = entry.endsAt() > now;
    var row = new Row(entry, position);
    Row before;
    if (entry.id().equals(OverrideEntry.PAUSE)) {
      before = inForce ? pauses.put(entry.rule(), row) : pauses.remove(entry.rule());
    } else {
      before = inForce ? putKey(row) : removeKey(entry);
    }
    size += (inForce ? 1 : 0) - (before != null ? 1 : 0);
  }

  private @Nullable Row putKey(Row row) {
    RuleRows rows =
        keys.computeIfAbsent(
            row.entry().rule(),
            rule -> new RuleRows(new ConcurrentHashMap<>(), new ConcurrentSkipListSet<>()));
    rows.ids().add(row.entry().id());
    return rows.byId().put(row.entry().id(), row);
  }

  private @Nullable Row removeKey(OverrideEntry entry) {
    RuleRows rows = keys.get(entry.rule());
    if (rows == null) {
      return null;
    }
    rows.ids().remove(entry.id());
    Row before = rows.byId().remove(entry.id());
    if (rows.byId().isEmpty()) {
      keys.remove(entry.rule());
    }
    return before;
  }

  void removeEnded(long now) {
    rows()
        .filter(row -> row.entry().endsAt() <= now)
        .toList()
        .forEach(row -> put(row.entry(), row.position(), now));
  }
}
