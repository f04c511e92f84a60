package dev.ratelimit.sample;

import org.springframework.boot.webmvc.test.autoconfigure.WebMvcTest;

@WebMvcTest(ApiController.class)
class Boot4SliceTest extends SliceContract {}
