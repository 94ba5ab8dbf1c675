name: Release

# A tag publishes. Started by hand, it builds and tests everything and publishes nothing.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  DENO_VERSION: 2.9.6

jobs:
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: denoland/setup-deno@v2
        with:
          deno-version: ${{ env.DENO_VERSION }}
      - name: The tag names the version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version deno.json)"
      - run: deno install --frozen
      - run: deno task check
      - run: deno task test
      - run: >-
          deno task compile x86_64-unknown-linux-gnu aarch64-unknown-linux-gnu
          x86_64-apple-darwin aarch64-apple-darwin
      - run: deno run -A scripts/pack.ts --base-url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download"
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: build/release
          if-no-files-found: error

  smoke:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          name: release
          path: build/release
      - name: Install the binary as a user would
        run: |
          sh build/release/install.sh --base-url build/release --prefix "$RUNNER_TEMP/local"
          echo "$RUNNER_TEMP/local/bin" >> "$GITHUB_PATH"
          cp -R examples "$RUNNER_TEMP/examples"
      - name: Run it without Deno
        working-directory: ${{ runner.temp }}/examples
        run: |
          crux --help
          crucible --manifest counter/crucible.toml --iterations 3
          test "$(cat counter/workspace/value.txt)" = 3
          crucible plan rehearse triage
          crucible plan run --manifest playbook/crucible.toml
      - name: Let sandboxes start
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -q && sudo apt-get install -qy bubblewrap
          echo 'abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' |
            sudo tee /etc/apparmor.d/bwrap | sudo apparmor_parser -r
      # The only place where Seatbelt, and the line for AppArmor, are run.
      - name: Confine a pack
        run: sh scripts/smoke_confinement.sh
      # A binary finds its WebAssembly, font and pages in another way than the tested build does.
      - name: Use the files that it carries
        working-directory: ${{ runner.temp }}/examples
        run: |
          crucible plan show triage --render
          crucible flow --session counter/state --out flow.html
          export CONTROLLER_API_TOKEN=smoke-test-token
          crucible serve --data-dir "$RUNNER_TEMP/data" --addr 127.0.0.1:8870 >/dev/null &
          server=$!
          curl -fsS --retry 60 --retry-delay 1 --retry-connrefused http://127.0.0.1:8870/healthz
          crux example-register triage
          crux playbook-file triage crucible.toml | cmp - triage/crucible.toml
          kill "$server"
      # The demo's judge and proposer are Deno scripts.
      - uses: denoland/setup-deno@v2
        with:
          deno-version: ${{ env.DENO_VERSION }}
      - name: Run the demo
        working-directory: ${{ runner.temp }}/examples
        run: crucible --manifest demo/crucible.toml --iterations 6

  image:
    needs: smoke
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          name: release
          path: build/release
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - name: Build the runtime image and start it
        run: |
          mkdir dist
          tar -xzf build/release/crucible-portable.tar.gz -C dist
          docker buildx build -f images/runtime/Containerfile -t crucible --load .
          docker run --rm crucible --version
      - name: Publish it
        if: github.ref_type == 'tag'
        env:
          TOKEN: ${{ github.token }}
        run: |
          echo "$TOKEN" | docker login ghcr.io -u "$GITHUB_ACTOR" --password-stdin
          docker buildx build -f images/runtime/Containerfile --platform linux/amd64,linux/arm64 \
            -t "ghcr.io/${GITHUB_REPOSITORY_OWNER,,}/crucible:$GITHUB_REF_NAME" --push .

  publish:
    needs: image
    if: github.ref_type == 'tag'
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: release
          path: release
      - run: gh release create "$GITHUB_REF_NAME" release/* --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
