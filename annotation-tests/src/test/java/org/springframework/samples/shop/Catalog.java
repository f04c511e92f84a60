package org.springframework.samples.shop;

import dev.ratelimit.RateLimited;
import org.springframework.web.bind.annotation.RestController;

/** A controller in the package that Spring's own samples use. */
@RestController
@RateLimited(limit = 1, window = "1h")
public class Catalog extends Shelf {

  /** Names a rule that does not exist. */
  public static class Misspelt {
    @RateLimited("catalogue")
    void call() {}
  }
}
