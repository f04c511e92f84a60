package org.springframework.samples.shop;

import org.springframework.web.bind.annotation.GetMapping;

/** A supertype of the application's own, which is not one of Spring's. */
class Shelf {

  @GetMapping("/catalog")
  String list() {
    return "all";
  }
}
