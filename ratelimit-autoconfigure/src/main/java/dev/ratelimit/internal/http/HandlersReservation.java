package dev.ratelimit.internal.http;

import dev.ratelimit.Decision;
import dev.ratelimit.Reservation;

/** A request's reservation as its handler gets it. The request ends it, so closing does nothing. */
public record HandlersReservation(Reservation ofRequest) implements Reservation {

  @Override
  public Decision decision() {
    return ofRequest.decision();
  }

  @Override
  public void settle(long actualCost) {
    ofRequest.settle(actualCost);
  }

  @Override
  public void settle(String rule, long actualCost) {
    ofRequest.settle(rule, actualCost);
  }

  @Override
  public void loginSucceeded() {
    ofRequest.loginSucceeded();
  }

  @Override
  public void cancel() {
    ofRequest.cancel();
  }

  @Override
  public void close() {}
}
