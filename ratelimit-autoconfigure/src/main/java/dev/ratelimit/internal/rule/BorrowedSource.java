package dev.ratelimit.internal.rule;

import java.util.List;

/** A source that an annotation puts in place of its rule's own. Its keys have quotas apart. */
final class BorrowedSource extends KeySource {

  /** Starts a key written as {@code via:SOURCE=VALUE}. */
  static final String MARK = "via:";

  private final KeySource source;
  private final String prefix;

  BorrowedSource(KeySource source) {
    this.source = source;
    prefix = TAG + source + ":";
  }

  @Override
  String keyOf(Caller caller) {
    return prefix + source.keyOf(caller);
  }

  @Override
  String keyFor(String written) {
    return prefix + source.keyFor(written.substring(written.indexOf('=') + 1));
  }

  @Override
  String keyOfValue(String value) {
    return prefix + source.keyOfValue(value);
  }

  @Override
  String written(String stored) {
    return MARK + source + "=" + source.written(stored.substring(prefix.length()));
  }

  @Override
  String masked(String stored) {
    return MARK + source + "=" + source.masked(stored.substring(prefix.length()));
  }

  @Override
  public List<SingleSource> parts() {
    return source.parts();
  }

  @Override
  public boolean is(SingleSource.Kind kind) {
    return source.is(kind);
  }

  @Override
  public String toString() {
    return source.toString();
  }
}
