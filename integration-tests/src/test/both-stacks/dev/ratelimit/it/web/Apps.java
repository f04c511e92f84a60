package dev.ratelimit.it.web;

import dev.ratelimit.it.RunningApp;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Variants of an application, each started at first use and shared by a class's tests. */
final class Apps<V> implements AfterAllCallback {

  private final Function<V, RunningApp> starter;
  private final Map<V, RunningApp> started = new HashMap<>();

  Apps(Function<V, RunningApp> starter) {
    this.starter = starter;
  }

  RunningApp afresh(V variant) {
    return Site.afresh(get(variant));
  }

  RunningApp get(V variant) {
    return started.computeIfAbsent(variant, starter);
  }

  @Override
  public void afterAll(ExtensionContext context) {
    started.values().forEach(RunningApp::close);
    started.clear();
  }
}
