package dev.ratelimit.internal.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.Reservation;

/** The reservation of a call that nothing limits. */
public enum EmptyReservation implements Reservation {
  INSTANCE;

  @Override
  public Decision decision() {
    return Decision.UNLIMITED;
  }

  @Override
  public void settle(long actualCost) {
    Limiter.checked(actualCost);
  }

  @Override
  public void settle(String rule, long actualCost) {
    Limiter.checked(actualCost);
  }

  @Override
  public void loginSucceeded() {}

  @Override
  public void cancel() {}

  @Override
  public void close() {}
}
