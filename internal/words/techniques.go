package words

import (
	"strings"
	"sync"

	"synat/internal/label"
)

// A Technique is a way to attack, or an outcome, that goes by several names.
type Technique struct {
	// CWEs are the weaknesses that it uses, the most usual first.
	CWEs []int
	// CAPEC is the pattern that describes it in general, or 0.
	CAPEC int
	// Stride is the class of its usual goal.
	Stride label.Stride
	names  string
}

const (
	spoofing    label.Stride = "spoofing"
	tampering   label.Stride = "tampering"
	repudiation label.Stride = "repudiation"
	disclosure  label.Stride = "information-disclosure"
	denial      label.Stride = "denial-of-service"
	elevation   label.Stride = "elevation-of-privilege"
)

// Catalog returns the techniques by their terms. Those start with "_", as no
// stem does.
var Catalog = sync.OnceValue(func() map[string]Technique {
	type cwe = []int
	return map[string]Technique{
		"_xss":          {cwe{79, 80}, 63, tampering, "xss, cross-site scripting, crosssite scripting, script injection, javascript injection, inject javascript, inject arbitrary web script"},
		"_html":         {nil, 242, tampering, "html injection, inject html"},
		"_csrf":         {cwe{352}, 62, tampering, "csrf, xsrf, cross-site request forgery, session riding"},
		"_ssrf":         {cwe{918}, 664, disclosure, "ssrf, server-side request forgery, serverside request forgery, xspa"},
		"_sqli":         {cwe{89}, 66, tampering, "sql injection, sqli, inject sql"},
		"_nosqli":       {cwe{943}, 676, tampering, "nosql injection"},
		"_ldap":         {cwe{90}, 136, tampering, "ldap injection"},
		"_command":      {cwe{78, 77}, 88, elevation, "command injection, os command injection, shell injection, inject commands"},
		"_argument":     {cwe{88}, 6, elevation, "argument injection, flag injection"},
		"_code":         {cwe{94, 95, 1336}, 242, elevation, "code injection, inject code, template injection, ssti, eval injection"},
		"_crlf":         {cwe{113, 93}, 34, tampering, "response splitting, crlf injection, crlf"},
		"_smuggling":    {cwe{444}, 33, tampering, "request smuggling, http smuggling, desync"},
		"_xxe":          {cwe{611}, 201, disclosure, "xxe, xml external entity"},
		"_entities":     {cwe{776}, 197, denial, "billion laughs, xml bomb, entity expansion"},
		"_traversal":    {cwe{22, 23}, 126, disclosure, "path traversal, directory traversal, zip slip"},
		"_inclusion":    {cwe{98}, 252, disclosure, "lfi, local file inclusion"},
		"_upload":       {cwe{434}, 17, elevation, "unrestricted file upload, arbitrary file upload, malicious file upload"},
		"_webshell":     {nil, 650, elevation, "web shell, webshell"},
		"_deserial":     {cwe{502}, 586, elevation, "deserialization, deserialisation, object injection, unserialize"},
		"_prototype":    {cwe{1321}, 77, tampering, "prototype pollution"},
		"_redirect":     {cwe{601}, 0, spoofing, "open redirect, unvalidated redirect"},
		"_clickjacking": {cwe{1021}, 103, tampering, "clickjacking, click jacking, ui redress"},
		"_tabnabbing":   {cwe{1022}, 0, spoofing, "tabnabbing, tab nabbing"},
		"_phishing":     {nil, 98, spoofing, "phishing"},
		"_social":       {nil, 416, spoofing, "social engineering"},
		"_content":      {cwe{451}, 148, spoofing, "content spoofing, text injection, content injection"},
		"_email":        {cwe{290}, 151, spoofing, "email spoofing, spoof email, identity spoofing"},
		"_homograph":    {cwe{1007}, 632, spoofing, "homograph, homoglyph"},
		"_subdomain":    {nil, 0, spoofing, "subdomain takeover, take over subdomain, sub-domain takeover"},
		"_idor":         {cwe{639}, 1, disclosure, "idor, insecure direct object reference"},
		"_access":       {cwe{862, 284, 285, 863}, 1, elevation, "broken access control, improper access control, missing authorization, authorization bypass"},
		"_forced":       {cwe{425}, 87, disclosure, "forced browsing, forceful browsing"},
		"_listing":      {cwe{548}, 127, disclosure, "directory listing, directory indexing"},
		"_enumeration":  {cwe{204}, 575, disclosure, "user enumeration, username enumeration, email enumeration, enumerate users, enumerate usernames"},
		"_bypass":       {cwe{287, 288, 306}, 115, spoofing, "authentication bypass, bypass authentication, auth bypass, login bypass, bypass login"},
		"_hijacking":    {cwe{613, 1004}, 593, spoofing, "session hijacking, hijack session, hijack user session, session takeover, take over session"},
		"_fixation":     {cwe{384}, 61, spoofing, "session fixation"},
		"_takeover":     {nil, 0, spoofing, "account takeover, account take over, take over account, takeover account, account hijacking, hijack account, account compromise, compromise account"},
		"_brute":        {cwe{307, 326}, 112, spoofing, "brute force, bruteforce, exhaustive search"},
		"_dictionary":   {cwe{521}, 16, spoofing, "dictionary attack"},
		"_rainbow":      {cwe{759, 916}, 55, disclosure, "rainbow table"},
		"_stuffing":     {nil, 600, spoofing, "credential stuffing"},
		"_default":      {cwe{1392}, 70, spoofing, "default credentials, default password"},
		"_hardcoded":    {cwe{798, 321}, 191, disclosure, "hard-coded, hardcoded"},
		"_mitm":         {cwe{300, 295, 297}, 94, disclosure, "mitm, aitm, man-in-the-middle, adversary-in-the-middle, machine-in-the-middle"},
		"_sniffing":     {cwe{319, 614}, 157, disclosure, "sniffing, eavesdropping"},
		"_replay":       {cwe{294}, 60, spoofing, "replay attack, replay"},
		"_downgrade":    {cwe{757}, 620, disclosure, "downgrade attack, ssl stripping, sslstrip"},
		"_timing":       {cwe{208}, 189, disclosure, "timing attack, timing side channel"},
		"_channel":      {cwe{203, 1300}, 189, disclosure, "side channel, power analysis"},
		"_padding":      {cwe{649}, 463, disclosure, "padding oracle"},
		"_extension":    {nil, 461, tampering, "length extension"},
		"_signature":    {cwe{347}, 473, spoofing, "signature forgery, forge signature, existential forgery"},
		"_cryptanalyse": {cwe{327, 328, 323, 329}, 97, disclosure, "cryptanalysis, known plaintext, chosen plaintext, chosen ciphertext, frequency analysis, meet-in-the-middle, birthday attack, collision attack"},
		"_cache":        {cwe{349}, 141, tampering, "cache poisoning, poison cache"},
		"_rebinding":    {cwe{350}, 275, spoofing, "dns rebinding"},
		"_overflow":     {cwe{120, 787, 121, 122, 119}, 100, elevation, "buffer overflow, buffer overrun, heap overflow, stack smashing, out-of-bounds write, oob write"},
		"_overread":     {cwe{125, 126}, 540, disclosure, "out-of-bounds read, oob read, over-read, overread"},
		"_integer":      {cwe{190, 191}, 92, denial, "integer overflow, integer underflow"},
		"_freed":        {cwe{416}, 0, elevation, "use after free, uaf"},
		"_null":         {cwe{476}, 0, denial, "null pointer dereference, null dereference"},
		"_format":       {cwe{134}, 135, elevation, "format string"},
		"_race":         {cwe{362, 367}, 26, tampering, "race condition, toctou"},
		"_symlink":      {cwe{59, 61}, 132, elevation, "symlink, symbolic link"},
		"_dll":          {cwe{427, 426}, 471, elevation, "dll hijacking, dll planting, search order hijacking"},
		"_redos":        {cwe{1333}, 492, denial, "redos, regular expression denial of service, regex dos, catastrophic backtracking"},
		"_flood":        {cwe{799}, 125, denial, "flooding, ddos, email bombing"},
		"_exhaustion":   {cwe{770, 400, 789}, 130, denial, "memory exhaustion, resource exhaustion, exhaust memory, resource consumption"},
		"_reverse":      {nil, 188, disclosure, "reverse engineering, decompile"},
		"_keylogger":    {nil, 568, disclosure, "keylogger, key logger"},
		"_log":          {cwe{117}, 93, repudiation, "log injection, log forging, log tampering"},
		"_dos":          {nil, 0, denial, "dos, denial of service"},
		"_rce":          {nil, 0, elevation, "rce, remote code execution, code execution, execute code, execute arbitrary code, run arbitrary code"},
		"_abuse":        {cwe{269}, 122, elevation, "privilege abuse, abuse privileges"},
		"_escalation":   {nil, 233, elevation, "privilege escalation, escalate privileges, elevate privileges, elevation of privilege, gain privileges, privesc"},
	}
})

// Techniques returns the thesaurus of the techniques' names.
var Techniques = sync.OnceValue(func() *Thesaurus {
	meanings := map[string]string{}
	for term, technique := range Catalog() {
		meanings[term] = technique.names
	}
	return NewThesaurus(meanings)
})

// IsTechnique reports whether a term stands for a technique.
func IsTechnique(term string) bool { return strings.HasPrefix(term, "_") }
