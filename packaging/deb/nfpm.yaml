# The build script beside this file gathers the sources in one folder, and runs nfpm there.
name: sorrel
arch: ${ARCH}
version: ${VERSION}
version_schema: none
section: database
priority: optional
maintainer: The Sorrel project
description: |
  Redis-compatible server
  Sorrel takes Redis's clients, configuration and data files, and runs on every core.
deb:
  predepends: [passwd]
scripts:
  preinstall: deb/preinst
  postinstall: deb/postinst
  preremove: deb/prerm
  postremove: deb/postrm
# /var/lib/sorrel is not listed, so that dpkg never removes it.
contents:
  - { src: sorrel, dst: /usr/bin/sorrel, file_info: { mode: 0755 } }
  # Off the PATH, where they cannot clash with the redis-server and redis-tools packages.
  - { src: links, dst: /usr/lib/sorrel/bin, type: tree }
  - { src: "*.service", dst: /lib/systemd/system/, file_info: { mode: 0644 } }
  - { src: doc, dst: /usr/share/doc/sorrel, type: tree }
  - { dst: /etc/sorrel, type: dir, file_info: { owner: sorrel, group: sorrel, mode: 0750 } }
  - { src: sorrel.conf, dst: /etc/sorrel/sorrel.conf, type: config, file_info: { owner: sorrel, group: sorrel, mode: 0640 } }
