package dev.ratelimit.internal.rule;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;

/**
 * The rules in force. A change is checked by everything that depends on it, then swapped in whole.
 */
public final class LiveRules {

  /** Something derived from the rules, which always matches the set that it is read with. */
  @SuppressWarnings("UnusedTypeParameter") // it types Snapshot.get
  public static final class View<T> {

    private final int index;

    private View(int index) {
      this.index = index;
    }
  }

  /** One generation of the rules, with all that is derived from it. */
  public static final class Snapshot {

    private final RuleSet rules;
    private final Object[] derived;

    private Snapshot(RuleSet rules, Object[] derived) {
      this.rules = rules;
      this.derived = derived;
    }

    public RuleSet rules() {
      return rules;
    }

    @SuppressWarnings("unchecked") // the view's own function made it
    public <T> T get(View<T> view) {
      return (T) derived[view.index];
    }
  }

  private final List<Function<RuleSet, ?>> derivations = new ArrayList<>();
  private volatile Snapshot current;

  public LiveRules(RuleSet initial) {
    current = new Snapshot(initial, new Object[0]);
  }

  public Snapshot current() {
    return current;
  }

  /** Derives a value from these rules and all later ones. By throwing, it rejects them. */
  public synchronized <T> View<T> derive(Function<RuleSet, T> derivation) {
    Object[] derived = Arrays.copyOf(current.derived, derivations.size() + 1);
    derived[derivations.size()] = derivation.apply(current.rules);
    derivations.add(derivation);
    current = new Snapshot(current.rules, derived);
    return new View<>(derivations.size() - 1);
  }

  /** Puts new rules in force, or throws and leaves the old ones. */
  public synchronized void replace(RuleSet rules) {
    current = new Snapshot(rules, derivations.stream().map(each -> each.apply(rules)).toArray());
  }

  /** The rule in force under that name, for the API. */
  public Rule named(String name) {
    RuleSet known = current.rules;
    Rule rule = known.find(name);
    if (rule == null) {
      throw new IllegalArgumentException(
          "There is no rate limit rule '" + name + "'. The rules are " + known.names());
    }
    return rule;
  }
}
