package dev.ratelimit.internal.engine;

import dev.ratelimit.internal.rule.Key;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Bounds how many requests wait at once, and ends every wait at shutdown. */
final class WaitingRoom {

  private final Set<Admission> waiting = ConcurrentHashMap.newKeySet();
  private final Map<String, Integer> seatsByKey = new HashMap<>();
  private int freeSeats;
  private volatile boolean closed;

  WaitingRoom(int seats) {
    freeSeats = seats;
  }

  /** A key gets a seat only while it holds fewer than are free, so it never has more than half. */
  synchronized boolean takeSeat(Key key) {
    if (seatsByKey.getOrDefault(key.stored(), 0) >= freeSeats) {
      return false;
    }
    seatsByKey.merge(key.stored(), 1, Integer::sum);
    freeSeats--;
    return true;
  }

  synchronized void leaveSeat(Key key) {
    seatsByKey.computeIfPresent(key.stored(), (client, seats) -> seats == 1 ? null : seats - 1);
    freeSeats++;
  }

  /** False once the limiter has shut down. */
  boolean register(Admission admission) {
    waiting.add(admission);
    return !closed;
  }

  void unregister(Admission admission) {
    waiting.remove(admission);
  }

  int size() {
    return waiting.size();
  }

  void close() {
    closed = true;
    waiting.forEach(Admission::abandon);
  }
}
