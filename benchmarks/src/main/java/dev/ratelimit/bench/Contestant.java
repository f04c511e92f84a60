package dev.ratelimit.bench;

/** A limiter under test. */
interface Contestant extends AutoCloseable {

  /** Whether a request with this key is admitted. */
  boolean admits(String key) throws Exception;

  /** Like {@link #admits}, for one thread alone. */
  default Contestant forOneThread() {
    return this;
  }

  /** Uses each key once. */
  default void admitAll(String[] keys) throws Exception {
    for (String key : keys) {
      admits(key);
    }
  }

  @Override
  default void close() {}

  static Contestant of(Workload workload) throws Exception {
    return workload.isOurs() ? new Ours(workload) : Peers.of(workload);
  }
}
